c     Drops the events in which a W and a b make up an on-shell top. MadGraph's `$` alone drops only
c     the resonant diagrams there, and the others then lack their gauge cancellation.
      logical function dummy_cuts(p)
      implicit none
      include 'genps.inc'
      include 'nexternal.inc'
      include 'maxamps.inc'
      include 'run.inc'
      include 'coupl.inc'
      double precision p(0:3,nexternal), mass, SumDot
      integer idup(nexternal,maxproc,maxsproc), i, w, b
      integer mothup(2,nexternal), icolup(2,nexternal,maxflow,maxsproc)
      include 'leshouche.inc'

      dummy_cuts = .true.
      do w = nincoming + 1, nexternal
        do b = nincoming + 1, nexternal
          if (abs(idup(w,1,1)) .ne. 24) cycle
          if (idup(w,1,1) * idup(b,1,1) .ne. 24 * 5) cycle
          mass = sqrt(SumDot(p(0,w), p(0,b), 1d0))
          if (abs(mass - mdl_mt) .lt. bwcutoff * mdl_wt) then
            dummy_cuts = .false.
          endif
        enddo
      enddo
      end
