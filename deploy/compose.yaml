# The gateway with PostgreSQL on one machine. Keep the two random values for later starts.
#   export GATEWAY_TOKEN=$(openssl rand -hex 24) POSTGRES_PASSWORD=$(openssl rand -hex 24)
#   export GOOGLE_CREDENTIALS=$(cat ~/.config/gcloud/application_default_credentials.json)
#   docker compose -f deploy/compose.yaml up --build
name: dm-gateway

services:
  gateway:
    build: ..
    restart: unless-stopped
    ports: ["127.0.0.1:8080:8080"]
    environment:
      GATEWAY_STATE: postgres://gateway@database/gateway?sslmode=disable
      GATEWAY_TOKEN: ${GATEWAY_TOKEN:?set it to the token that callers will send}
      PGPASSWORD: ${POSTGRES_PASSWORD:?set it to a password for the database}
      GOOGLE_APPLICATION_CREDENTIALS: /run/secrets/google-credentials
    secrets: [google-credentials]
    depends_on:
      database: {condition: service_healthy}

  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: gateway
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it to a password for the database}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, which the server that makes the database on the first start does not answer.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=gateway]
      interval: 2s
      retries: 30

secrets:
  # From a variable, since the image's user could not read a mounted file that is private to you.
  google-credentials:
    environment: GOOGLE_CREDENTIALS

volumes:
  database:
