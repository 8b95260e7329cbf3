CODE := $(shell find runtime kernels host configs docs tools tests -name '*.[ch]' -o -name '*.cu' -o -name '*.cuh' -o -name '*.[ch]pp')
# A cache entry's source must keep its checksum.
CODE := $(filter-out tests/released/cache/%,$(CODE))

format:
	clang-format -i $(CODE)

TIDY := $(addprefix tidy/,$(filter %.c %.cpp kernels/%.cu,$(filter-out $(UNBUILT),$(CODE))))
.PHONY: check-layers check-format check-python $(TIDY)
lint: check-layers check-format check-python $(TIDY)

PYTHON_TOOLS := build/python
$(PYTHON_TOOLS)/ready: tools/build/requirements.txt
	python3 -m venv $(PYTHON_TOOLS) && $(PYTHON_TOOLS)/bin/pip install -q -r $< && touch $@
PYTHON_SOURCE := setup.py python/gpuprim $(wildcard tools/*/*.py docs/examples/*.py)
check-python: $(PYTHON_TOOLS)/ready
	$(PYTHON_TOOLS)/bin/ruff check -q --no-cache $(PYTHON_SOURCE) tests
	$(PYTHON_TOOLS)/bin/ruff format -q --no-cache --check $(PYTHON_SOURCE) tests
	$(PYTHON_TOOLS)/bin/mypy --strict --no-error-summary --cache-dir build/mypy $(PYTHON_SOURCE)

check-layers:
	tools/build/layers.sh

check-format:
	clang-format --dry-run --Werror $(CODE)

# The analyser follows paths through a function until it has seen so many states. Its own default,
# which make test-all uses, takes five times as long.
ANALYSED_STATES ?= 15000
# Without the count of warnings that were suppressed in system headers.
tidy = log=$$(clang-tidy --quiet $1 -Xclang -analyzer-config -Xclang max-nodes=$(ANALYSED_STATES) 2>&1) || { echo "$$log"; exit 1; }

$(filter %.c,$(TIDY)): tidy/%:
	@$(call tidy,$* -- $(LANGUAGE) -Ihost)
$(filter %.cpp,$(TIDY)): tidy/%:
	@$(call tidy,$* -- $(STANDIN_LANGUAGE))

# Kernels are checked as the stand-in compiles them, with one choice of macros. That makes
# comparisons of macros look redundant, and WHERE is a function body.
comma := ,
KERNEL_MACROS = -DTYPE=f32 -DCHANNELS=3 '-DBINNINGS={{100,BY_EXTENT,11,11,1}}' -DCOUNTERS=309 -DCOUNTS_BYTES=0 -DPOINT_IN_SCRATCH=0 -DSLICES=2 -DLOOKS_UP=0 -DTABLE_BYTES=64 -DKEY_BITS=$(if $(findstring histogram,$@),9,32) -DPASSES=2 \
  -DBITS=32 -DDIMENSIONS=7 -DSCRAMBLE=3 -DDISTRIBUTION=2 -DPOINT_MAJOR=1 -DBATCH=9 '-DF=return x[0]' -DINTEGRANDS=1 -DHAS_BOX=1 \
  -DCOUNTS_IN_SHARED=1 -DWORDS_IN_SHARED=1 -DENOUGH_BLOCKS=1 -DPARTS=7 -DPART_KEYS=50 -DSPLIT_TILE=192 \
  -DCURSOR_COPIES=4 -DCARRIED_VALUES=1 -DSPLITS_EDGES=1 -DPART_GUIDE_BYTES=64 -DSIDE=32 \
  -DBLOCK_THREADS=96 -DITEMS_PER_THREAD=2 -DCOOPERATIVE=1 -DBINS=100 -DCOPIES=4 \
  -DALGORITHM=COUNT_TREE -DMULTI_PASS=0 -DFINISHES=1 -DBUCKETED=0 -DSTATE_MEMBERS=0x2f79 -DNUMBER_COUNT=2 \
  '-DREDUCED_VALUES={{0x1f7b,0x4f7b,0,0,0x1fff,0,0,0}}' -DPART_BYTES=200 -DRECORD_BYTES=240 -DFIELD_SLOTS=17 -DMANY=1 -DVECTOR=2 -DLOADS=2 -DTOGETHER=2 \
  -DSEGMENTED=1 -DRAGGED=1 -DSTAGED=0 -DFOLDED=1 -DLEAST_BLOCKS=1 -DVARIANT=8 -DCOLUMNS=$(if $(findstring histogram,$@),1,0) \
  -DPHASE=1 -DCACHED=1 -DSLICED=1 $(if $(findstring cells,$@),-DTABLE_WORDS=4096) -DOFFSET_TYPE=i64 -DGROUPS_OF=GROUPS_OF_$(if $(findstring histogram,$@),KEYS,OFFSETS) \
  '-DTOTALS={{0,0},{5,0},{7,0},{10,0},{11,0}}' '-DAGGREGATES(X)=X(0,14,0,-1)' '-DFORMULA_SLOTS={15}' '-DFORMULAS=return tuple_of(v0)' \
  -DORDERED_VALUE=0 -DKEY_KIND=0 -DRESIDENT=1 -DSORTS=0 -DKEEPS=0 -DCACHE_WORDS=64 -DCACHE_SLOTS=32 -DBRACKETS=2 -DQUEUE_LENGTH=16 \
  -DSCAN_OP=SCAN_SUM -DRESULT_TYPE=f32 -DEXCLUSIVE=0 -DWHOLE_ROWS=0 -DKEEPS_POSITIONS=1 -DKEEPS_VALUES=1 -DKEEPS_ELEMENTS=1 \
  -DDESCENDING=1 -DFROM_LISTS=0 -DLONG_LIST=0 -DSLACK=96 -DLIST_LENGTH=4 -DQUANTILES=2 -DSORT_TILE=192 \
  -DOMIT_NAN=1 '-DWHERE=return v0 > 0' '-DCOMBINE=return v0 + v1' -DCOMBINE_TYPE=f64 -DIDENTITY=0.0
$(filter %.cu,$(TIDY)): tidy/%:
	@$(call tidy,$* --checks=-misc-redundant-expression$(comma)-bugprone-macro-parentheses -- -x c++ -std=c++17 -I. -include tests/standin/abi.hpp \
	  -include tests/standin/prelude.hpp $(KERNEL_MACROS))
