# OpenBench's way to build: `make -j EXE=NAME` leaves the engine here under that name.
# This build plays with a network: the shipped one, or the file that `EVALFILE=PATH` names.
# This build lists every search parameter as a UCI option, since runners send no other.
EXE ?= temper
CARGO_TARGET_DIR ?= target
SUFFIX := $(if $(filter Windows_NT,$(OS)),.exe)
NETWORK := $(or $(EVALFILE),$(CURDIR)/params/network.nnue)
export TEMPER_EVALFILE := $(if $(filter /%,$(firstword $(NETWORK))),$(NETWORK),$(abspath $(NETWORK)))
export TEMPER_SHOW_TUNABLES := 1

.PHONY: engine
engine:
	cargo build --release --locked --package temper-engine
	cp "$(CARGO_TARGET_DIR)/release/temper$(SUFFIX)" "$(EXE)$(SUFFIX)"
