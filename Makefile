PYTHON ?= python3
BIN := .venv/bin
WEB := tools/golazo_tools/viewer/web
# The build hook turns these into the protobuf modules and the viewer's page.
GENERATED_FROM := hatch_build.py $(wildcard host/golazo/league/proto/*.proto) \
	$(WEB)/package-lock.json $(shell find $(WEB)/src -type f)
API_MODULES := golazo $(addprefix golazo_tools.,arena.scene arena.rehearsal arena.conditions arena.match \
	simulator.simulator simulator.realism referee.referee testbench.bench)

.PHONY: demo test lint docs install

demo: install
	$(BIN)/golazo demo

test: install
	$(BIN)/pytest --numprocesses=auto --dist=loadfile

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --config-file firmware/mypy.ini
	$(BIN)/lint-imports
	npm --prefix $(WEB) run --silent check

docs: install
	$(BIN)/pdoc --docformat=google --output-directory=build/api $(API_MODULES)

install: .venv/installed

.venv/dependencies: requirements.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --requirement requirements.txt
	touch $@

.venv/installed: .venv/dependencies pyproject.toml $(GENERATED_FROM)
	$(BIN)/pip install --quiet --no-deps --no-build-isolation --editable .
	@# mypy finds no single-file stubs in site-packages, so firmware/mypy.ini looks here.
	mkdir -p .venv/board-stubs
	cd .venv/lib/python*/site-packages && cp -R pyb.pyi machine.pyi stm.pyi vfs.pyi _mpy_shed ../../../board-stubs
	touch $@
