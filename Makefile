.PHONY: demo test accept bench dist lint packaging alerts differential fuzz manifests tools

VENV := target/venv
PYTHON_PACKAGES := PyYAML==6.0.3 Jinja2==3.1.6 types-PyYAML ruff mypy

demo: tools
	cargo build --locked
	cargo run --locked --quiet -p bootcheck-testbed --bin demo

test: tools
	@for tool in helm kustomize promtool; do scripts/find-tool.sh $$tool > /dev/null || exit 1; done
	cargo test --locked

# Rewrites the cases' snapshots, and the files that are made from the registries and the chart. Read the diff.
accept: tools
	INSTA_UPDATE=always INSTA_OUTPUT=none cargo test --locked --test answers
	INSTA_UPDATE=always cargo test --locked --test e2e generated_files

# The programs are those of `make dist`.
bench: export RUSTFLAGS = -C target-feature=+crt-static
bench: tools
	cargo build --locked --profile dist --target host-tuple
	cargo run --locked --profile dist --target host-tuple --quiet -p bootcheck-testbed --bin bench -- $(ARGS)

dist:
	scripts/dist.sh

lint: $(VENV) fuzz/Cargo.lock
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets -- -D warnings
	cargo check --locked
	cargo fmt --manifest-path fuzz/Cargo.toml --check
	cargo clippy --manifest-path fuzz/Cargo.toml --target-dir target -- -D warnings
	$(VENV)/bin/ruff check --config 'src = ["scripts"]' --line-length 120 --select E,F,B,I,UP scripts
	$(VENV)/bin/mypy --strict scripts

packaging:
	"$$(scripts/find-tool.sh cargo-deny)" --locked --workspace check licenses bans sources
	"$$(scripts/find-tool.sh actionlint)" .github/workflows/*.yaml
	cargo package --locked --workspace --allow-dirty $(ARGS)

alerts:
	"$$(scripts/find-tool.sh promtool)" check rules manifests/chart/files/alerts.yaml
	"$$(scripts/find-tool.sh promtool)" test rules tests/alerts.yaml

differential: $(VENV)
	cargo build --locked
	$(VENV)/bin/python scripts/differential.py --os linux $(ARGS)
	$(VENV)/bin/python scripts/differential.py --os windows $(ARGS)
	$(VENV)/bin/python scripts/shell_differential.py $(ARGS)

fuzz: fuzz/Cargo.lock
	scripts/fuzz.sh $(ARGS)

manifests:
	"$$(scripts/find-tool.sh helm)" template bootcheck manifests/chart --namespace bootcheck-system \
		--set createNamespace=true --kube-version 1.34.0 > manifests/install.yaml

tools:
	@for tool in etcd kube-apiserver kubectl; do scripts/find-tool.sh $$tool > /dev/null || exit 1; done

# The fuzzers then run the versions that ship. Cargo adds the few crates of their own.
fuzz/Cargo.lock: Cargo.lock
	cp $< $@

$(VENV):
	python3 -m venv $@ && $@/bin/pip install --quiet $(PYTHON_PACKAGES) || { rm -rf $@; exit 1; }
