# OpenBench's way to build: `make -j EXE=NAME` leaves the engine here under that name.
EXE ?= temper
CARGO_TARGET_DIR ?= target
SUFFIX := $(if $(filter Windows_NT,$(OS)),.exe)

.PHONY: engine
engine:
	cargo build --release --locked --package temper-engine
	cp "$(CARGO_TARGET_DIR)/release/temper$(SUFFIX)" "$(EXE)$(SUFFIX)"
