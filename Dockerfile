# Debian and not Alpine: the embedded engine's folder lock ships no binary for musl.
FROM node:22-bookworm-slim AS build
WORKDIR /source
COPY . .
RUN npm ci && npm prune --omit=dev --ignore-scripts

FROM node:22-bookworm-slim
WORKDIR /app
COPY --from=build /source/package.json ./
COPY --from=build /source/node_modules node_modules
COPY --from=build /source/bin bin
COPY --from=build /source/dist dist
COPY --from=build /source/drizzle drizzle
RUN ln -s /app/bin/agent-mail.js /usr/local/bin/agent-mail && install -d -o node -g node /home/node/.local/share/agent-mail
USER node

# Listening beyond loopback makes the server require tokens.
ENV AGENT_MAIL_HOST=0.0.0.0
EXPOSE 8765
HEALTHCHECK --interval=10s --start-period=30s \
  CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.AGENT_MAIL_PORT ?? 8765}/health`).then((answer) => process.exit(answer.ok ? 0 : 1))"]
CMD ["agent-mail", "serve"]
