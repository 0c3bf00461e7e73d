# Set both secrets in .env beside this file; see docs/operations.md.
services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: agent_mail
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
    volumes:
      - postgres-data:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the image's set-up phase answers on the socket alone.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=agent_mail]
      interval: 2s
      retries: 30

  server:
    build: .
    restart: unless-stopped
    depends_on:
      postgres:
        condition: service_healthy
    environment:
      AGENT_MAIL_DATABASE_URL: postgres://agent_mail@postgres:5432/agent_mail
      # Apart from the URL, so that the password needs no escaping.
      PGPASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
      AGENT_MAIL_ADMIN_TOKEN: ${AGENT_MAIL_ADMIN_TOKEN:?set AGENT_MAIL_ADMIN_TOKEN in .env}
      # Optional; see docs/notifications.md.
      AGENT_MAIL_NOTIFY_URL: ${AGENT_MAIL_NOTIFY_URL:-}
      AGENT_MAIL_NOTIFY_FORMAT: ${AGENT_MAIL_NOTIFY_FORMAT:-}
      AGENT_MAIL_NOTIFY_SECRET: ${AGENT_MAIL_NOTIFY_SECRET:-}
      AGENT_MAIL_PUBLIC_URL: ${AGENT_MAIL_PUBLIC_URL:-}
    ports:
      - 127.0.0.1:8765:8765
    stop_grace_period: 15s

volumes:
  postgres-data:
