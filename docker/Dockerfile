# From the repository's root:
#   docker build -f docker/Dockerfile --target server -t profidb-server .
#   docker build -f docker/Dockerfile --target app -t profidb .

FROM python:3.14-slim AS app
RUN --mount=type=bind,target=/source pip install --no-cache-dir /source \
    && useradd --create-home profidb
USER profidb
WORKDIR /home/profidb
RUN mkdir .cache
ENTRYPOINT ["profidb"]

FROM app AS extension
RUN profidb extension install --to extension

FROM pgvector/pgvector:pg18 AS server
COPY --from=extension --chown=root:root /home/profidb/extension/ /usr/share/postgresql/18/extension/
COPY --chmod=644 docker/init.sql /docker-entrypoint-initdb.d/profidb.sql
