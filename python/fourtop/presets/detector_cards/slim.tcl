# Read after every card: only these of its branches are stored.
set kept {}
foreach {array name class} $TreeWriter::Branch {
  foreach wanted {Jet Electron Muon MissingET} {
    if {$name == $wanted} {lappend kept $array $name $class}
  }
}
set TreeWriter::Branch $kept
