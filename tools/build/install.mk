PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
TO := $(DESTDIR)$(PREFIX)
LIB_TO := $(DESTDIR)$(LIBDIR)

.PHONY: install uninstall dist wheel package-files site
PROGRAM_NAMES := $(patsubst tools/%.c,gpuprim-%,$(wildcard tools/*.c))
MANUALS := $(patsubst $(BUILD)/bin/%,$(BUILD)/man/%.1,$(PROGRAMS))
EXAMPLES := $(wildcard configs/*)
DOCS := README.md $(wildcard docs/*.md docs/*.svg docs/examples/*)
FETCHED := $(filter-out $(DEPS)/lib/libcmocka%,$(wildcard $(DEPS)/lib/*))
FETCHED_LICENSES := $(filter-out %/libcmocka.txt,$(wildcard $(DEPS)/licenses/*))
FETCHED_CUDA := $(wildcard $(DEPS)/cuda/nvidia/cu13)

$(BUILD)/man/%.1: $(BUILD)/bin/% tools/build/manual.sh
	@mkdir -p $(@D)
	tools/build/manual.sh $< $(VERSION) > $@

# Libraries that were fetched go along, into a folder of gpuprim's own, with their licences.
install_fetched = $(if $(filter $2,$(FETCHED)),install -D -m 644 -t '$1/lib/gpuprim' $(filter $2,$(FETCHED)))
install_licenses = install -D -m 644 -t '$1' LICENSE host/ops/sobol/direction_numbers.LICENSE $(FETCHED_LICENSES)

install: all $(MANUALS)
	install -D -t '$(TO)/bin' $(PROGRAMS)
	install -D -m 644 -t '$(TO)/include' host/gpuprim.h
	install -D -m 644 -t '$(LIB_TO)' $(LIBRARY)
	install $(SHARED_LIBRARY) '$(LIB_TO)/libgpuprim.so.$(VERSION)'
	ln -sf libgpuprim.so.$(VERSION) '$(LIB_TO)/$(SONAME)'
	ln -sf $(SONAME) '$(LIB_TO)/libgpuprim.so'
	install -d '$(LIB_TO)/pkgconfig'
	printf '%s\n' 'prefix=$(PREFIX)' 'libdir=$(LIBDIR)' 'fetched=$${prefix}/lib/gpuprim' '' 'Name: gpuprim' \
	  'Description: GPU primitives, compiled at run time' 'Version: $(VERSION)' \
	  'Cflags: -I$${prefix}/include' 'Libs: -L$${libdir} -lgpuprim' \
	  'Libs.private: -L$${fetched} -Wl,-rpath,$${fetched}:$${fetched}/cuda/lib $(filter-out -L$(DEPS)/lib,$(LIBRARY_LIBS))' \
	  > '$(LIB_TO)/pkgconfig/gpuprim.pc'
	chmod 644 '$(LIB_TO)/pkgconfig/gpuprim.pc'
	install -D -m 644 -t '$(TO)/share/man/man1' $(MANUALS)
	install -D -m 644 -t '$(TO)/share/gpuprim/configs' $(EXAMPLES)
	$(foreach doc,$(DOCS),install -D -m 644 $(doc) '$(TO)/share/doc/gpuprim/$(doc)' &&) true
	$(call install_licenses,$(TO)/share/doc/gpuprim/licenses)
	$(call install_fetched,$(TO),%)
	install -d '$(TO)/lib/gpuprim'
	cp -R $(DEPS)/formats '$(TO)/lib/gpuprim'
	chmod -R go+rX '$(TO)/lib/gpuprim/formats'
ifneq ($(FETCHED_CUDA),)
	install -D -m 644 -t '$(TO)/lib/gpuprim/cuda/lib' $(FETCHED_CUDA)/lib/libnvrtc.so.* $(FETCHED_CUDA)/lib/libnvrtc-builtins.so.*
	cp -R $(FETCHED_CUDA)/include '$(TO)/lib/gpuprim/cuda'
	install -m 644 $$(find $(DEPS)/cuda/nvidia_cuda_nvrtc-* -iname 'license*' -type f) '$(TO)/share/doc/gpuprim/licenses/nvidia.txt'
endif

# A config that the user added beside the examples stays.
uninstall:
	rm -f $(foreach name,$(PROGRAM_NAMES),'$(TO)/bin/$(name)' '$(TO)/share/man/man1/$(name).1') \
	  $(foreach name,libgpuprim.a libgpuprim.so $(SONAME) libgpuprim.so.$(VERSION) pkgconfig/gpuprim.pc,'$(LIB_TO)/$(name)') \
	  $(foreach name,$(EXAMPLES),'$(TO)/share/gpuprim/$(name)') '$(TO)/include/gpuprim.h'
	rm -rf '$(TO)/lib/gpuprim' '$(TO)/share/doc/gpuprim'
	if [ -d '$(TO)/share/gpuprim' ]; then find '$(TO)/share/gpuprim' -type d -empty -delete; fi

dist:
	@mkdir -p $(BUILD)
	tar -czf $(BUILD)/gpuprim-$(VERSION).tar.gz --transform 's,^,gpuprim-$(VERSION)/,S' --sort=name \
	  --owner=0 --group=0 --numeric-owner --exclude=__pycache__ --exclude='*.egg-info' \
	  .ci .clang-format .clang-tidy .gitignore LICENSE MANIFEST.in Makefile README.md config configs docs host \
	  kernels pyproject.toml python runtime setup.py tests tools

# What the Python package holds beside its modules. setup.py asks for this.
PACKAGED := $(SHARED_LIBRARY) $(BUILD)/bin/gpuprim-run
package-files: $(PACKAGED) $(DEPS)/formats/tried
	install -D -t '$(PACKAGE)/lib' $(PACKAGED)
	install -D -m 644 -t '$(PACKAGE)/configs' $(EXAMPLES)
	$(call install_licenses,$(PACKAGE)/licenses)
	$(call install_fetched,$(PACKAGE),$(wildcard $(DEPS)/lib/*.so.*))
	$(if $(wildcard $(DEPS)/formats/libzip),install -D -m 644 -t '$(PACKAGE)/lib/gpuprim/formats/libzip' $(DEPS)/formats/libzip/*)

wheel:
	python3 -m pip wheel --no-deps --wheel-dir $(BUILD)/dist .

# The package as pip would install it, for the tests and the benchmark, but with every fetched format.
SITE := $(BUILD)/site
site: $(PACKAGED) $(DEPS)/formats/tried
	@rm -rf $(SITE)
	@install -D -m 644 -t $(SITE)/gpuprim python/gpuprim/*.py python/gpuprim/py.typed
	@$(MAKE) -s package-files PACKAGE=$(SITE)/gpuprim
	@ln -s $(abspath $(DEPS)) $(SITE)/gpuprim/deps
