"""What any stage runs with: progress bars, interrupts, a cluster and ROOT."""
