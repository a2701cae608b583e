# Links MadGraph's standalone output into one library; cpp/simulation/helas.hpp says why it wraps.
include Source/make_opts

OBJECTS := $(patsubst %.f,%.o,SubProcesses/all_matrix.f $(wildcard SubProcesses/P*/matrix.f))

matrix.so: $(OBJECTS)
	$(FC) -shared -o $@ $^ -Wl,--whole-archive lib/libdhelas.a -Wl,--no-whole-archive lib/libmodel.a \
	  -Wl,--wrap=ixxxxx_,--wrap=oxxxxx_,--wrap=vxxxxx_

%.o: %.f
	$(FC) $(FFLAGS) -c -o $@ $<
