# OpenBench's way to build: `make -j EXE=NAME` leaves the engine here under that name.
# `EVALFILE=PATH` embeds that network and puts it in play.
# This build lists every search parameter as a UCI option, since runners send no other.
EXE ?= temper
CARGO_TARGET_DIR ?= target
SUFFIX := $(if $(filter Windows_NT,$(OS)),.exe)
export TEMPER_EVALFILE := $(if $(filter /%,$(firstword $(EVALFILE))),$(EVALFILE),$(abspath $(EVALFILE)))
export TEMPER_SHOW_TUNABLES := 1

.PHONY: engine
engine:
	cargo build --release --locked --package temper-engine
	cp "$(CARGO_TARGET_DIR)/release/temper$(SUFFIX)" "$(EXE)$(SUFFIX)"
