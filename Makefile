# OpenBench's way to build: `make -j EXE=NAME` leaves the engine here under that name.
# `EVALFILE=PATH` embeds that network and puts it in play.
EXE ?= temper
CARGO_TARGET_DIR ?= target
SUFFIX := $(if $(filter Windows_NT,$(OS)),.exe)
export TEMPER_EVALFILE := $(if $(filter /%,$(firstword $(EVALFILE))),$(EVALFILE),$(abspath $(EVALFILE)))

.PHONY: engine
engine:
	cargo build --release --locked --package temper-engine
	cp "$(CARGO_TARGET_DIR)/release/temper$(SUFFIX)" "$(EXE)$(SUFFIX)"
