# The default sandbox image. The server sends the runtime in at start, so it is not part of it.
ARG BASE=python:3.12-slim
FROM ${BASE}

RUN python3 -c "import matplotlib, numpy, pandas, pytest" 2>/dev/null \
    || python3 -m pip install --no-cache-dir --root-user-action=ignore matplotlib numpy pandas pytest

# The official images ship no bytecode and the root is read-only, so every run would compile the
# standard library again. Some of its test data is invalid on purpose, hence the "|| true".
RUN python3 -m compileall -q -j 0 -x site-packages \
    "$(python3 -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')" >/dev/null || true

# For the shell of a session that came from git. A base with no apt goes without.
RUN (command -v git && command -v less) >/dev/null \
    || (apt-get update && apt-get install -y --no-install-recommends git less \
        && rm -rf /var/lib/apt/lists/*) \
    || true
