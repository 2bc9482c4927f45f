PYTHON ?= python3
BIN := .venv/bin
# grpcio-tools on Python 3.15 needs protobuf 7, which Flower does not allow.
PROTO_PYTHON ?= python3.14
PROTO_BIN := .venv/proto/bin
PROTOC := PATH="$(PROTO_BIN):$$PATH" $(PROTO_BIN)/python -m grpc_tools.protoc -Iproto
PROTO_OUT ?= shared

# A folder that an older Python made must be refused too.
IN_USE := $(firstword $(wildcard $(BIN)/python) $(PYTHON))
ifneq ($(shell $(IN_USE) -c 'import sys; print(sys.version_info >= (3, 15))' 2>/dev/null),True)
$(error fedpm needs Python 3.15 or later, and $(IN_USE) is not. Remove any .venv, and run make PYTHON=python3.15)
endif

.PHONY: demo test install lint proto bench

demo: .venv/.product
	$(BIN)/fedpm demo --out out/demo

test: install
	$(BIN)/pytest -n auto --dist loadfile

install: .venv/.development

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

proto: $(PROTO_BIN)/protoc-gen-mypy
	$(PROTOC) --python_out=$(PROTO_OUT) --mypy_out=quiet:$(PROTO_OUT) proto/fedpm_shared/wire/*.proto
	$(PROTOC) --grpc_python_out=$(PROTO_OUT) --mypy_grpc_out=quiet:$(PROTO_OUT) \
		proto/fedpm_shared/wire/operator.proto

bench: install
	$(BIN)/python -m benchmarks $(ONLY)

$(BIN)/python:
	$(PYTHON) -m venv .venv

$(PROTO_BIN)/protoc-gen-mypy: | $(BIN)/python
	$(PROTO_PYTHON) -m venv .venv/proto
	$(PROTO_BIN)/pip install --quiet -c constraints.txt grpcio-tools mypy-protobuf

.venv/.product: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install --quiet -c constraints.txt -e .
	touch $@

.venv/.development: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install --quiet -c constraints.txt -e '.[dev]'
	touch $@ .venv/.product
