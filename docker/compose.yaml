# Put POSTGRES_PASSWORD, PROFIDB_PASSWORD and PROFIDB_TOKEN in docker/.env, then:
#   docker compose -f docker/compose.yaml up --build
name: profidb

x-client: &client
  build: {context: .., dockerfile: docker/Dockerfile, target: app}
  init: true
  restart: unless-stopped
  volumes: ["models:/home/profidb/.cache"]  # so that the subject model is fetched once
  depends_on:
    database: {condition: service_healthy}

# The password stays out of the URL, where it would have to be escaped.
x-connection: &connection
  PROFIDB_URL: postgresql://profidb_owner@database/profidb
  PGPASSWORD: ${PROFIDB_PASSWORD:?set PROFIDB_PASSWORD in docker/.env}

services:
  database:
    build: {context: .., dockerfile: docker/Dockerfile, target: server}
    command: [postgres, -c, shared_buffers=2GB, -c, maintenance_work_mem=1GB, -c, max_wal_size=4GB, -c, jit=off]
    environment:
      POSTGRES_DB: profidb
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in docker/.env}
      PROFIDB_PASSWORD: ${PROFIDB_PASSWORD:?set PROFIDB_PASSWORD in docker/.env}
    shm_size: 2gb  # a parallel index build keeps maintenance_work_mem there
    restart: unless-stopped
    ports: ["127.0.0.1:5432:5432"]
    volumes: ["data:/var/lib/postgresql"]
    healthcheck:
      # Over TCP, which the image opens only after init.sql has run.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=postgres]
      interval: 5s
      retries: 24

  worker:
    <<: *client
    command: [worker]
    environment: *connection

  web:
    <<: *client
    command: [serve, --host=0.0.0.0, --port=8000]
    environment:
      <<: *connection
      PROFIDB_TOKEN: ${PROFIDB_TOKEN:?set PROFIDB_TOKEN, of 16 characters or more, in docker/.env}
    ports: ["127.0.0.1:8000:8000"]

volumes:
  data:
  models:
