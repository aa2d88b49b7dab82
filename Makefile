# uv comes from PATH, or else is installed into .tools.
LOCAL_UV := .tools/uv/bin/uv
NEEDS_UV := $(if $(shell command -v uv),,$(LOCAL_UV))
WITH_UV := PATH="$$PATH:$$PWD/.tools/uv/bin"
UV := $(or $(NEEDS_UV),uv)
# So does Temporal's dev server.
LOCAL_TEMPORAL := .tools/temporal/bin/temporal
TEMPORAL := $(or $(shell command -v temporal),$(LOCAL_TEMPORAL))

.PHONY: demo docs test coverage test-versions test-packages test-temporal test-harness test-windows peers benchmark

demo: $(NEEDS_UV)
	@MODEL="$(MODEL)" $(UV) run --quiet --no-default-groups --group demo examples/demo.py

docs: $(NEEDS_UV)
	NO_MKDOCS_2_WARNING=1 $(UV) run --group docs mkdocs build
	@echo "Open build/site/index.html"

test: $(NEEDS_UV)
	$(UV) run ruff check
	$(UV) run ruff format --check
	$(UV) run mypy
	$(UV) run lint-imports --no-logo
	@# Apart, because the core's tests fork, which is slow once the frameworks are loaded.
	$(UV) run pytest -q -n auto --dist worksteal tests/core
	$(UV) run pytest -q -n auto --dist worksteal --ignore tests/core

coverage: $(NEEDS_UV)
	$(UV) run pytest -q -n auto --cov --cov-report=term --cov-report=html

test-versions: $(NEEDS_UV)
	$(WITH_UV) bash .ci/versions

test-packages: $(NEEDS_UV)
	$(WITH_UV) bash .ci/packages

test-temporal: $(NEEDS_UV) $(TEMPORAL)
	TEMPORAL="$(TEMPORAL)" $(UV) run --group temporal pytest -q tests/temporal/on_temporal.py

# In its own environment, because the harness pins the version of Pydantic AI.
test-harness: $(NEEDS_UV)
	$(UV) venv --quiet --allow-existing --no-project .tools/harness
	$(UV) pip install --quiet --python .tools/harness --group test-tools 'pydantic-ai-harness>=0.81' \
		'pydantic-ai-slim[openai]' --editable packages/core --editable packages/pydantic_ai_adapter
	.tools/harness/bin/pytest -q tests/harness/on_harness.py

test-windows: $(NEEDS_UV)
	$(WITH_UV) bash .ci/windows

peers: $(NEEDS_UV)
	$(UV) venv --allow-existing --seed --python 3.11 .tools/peers
	$(UV) pip install --python .tools/peers aider-chat==0.86.2 purepatch==0.1.1 apply-edit-block==0.1.0
	.tools/peers/bin/pip install --ignore-requires-python search-replace-py==0.0.2

benchmark: peers
	$(UV) run benchmarks/edit_speed.py
	$(UV) run benchmarks/edit_accuracy.py
	$(UV) run benchmarks/indent_accuracy.py
	$(UV) run benchmarks/retry_accuracy.py

$(LOCAL_UV):
	python3 -m venv .tools/uv && .tools/uv/bin/pip install --quiet uv \
		|| python3 -m pip install --quiet --upgrade --target .tools/uv uv

$(LOCAL_TEMPORAL):
	@command -v micromamba >/dev/null || { echo "Put temporal (Temporal's CLI) or micromamba on PATH."; exit 1; }
	micromamba create --yes --quiet --prefix "$$PWD/.tools/temporal" --channel conda-forge temporalio-cli
