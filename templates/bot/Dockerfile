# For hosts other than App Service. Run it with DATABASE_URL (PostgreSQL), CLIENT_ID, CLIENT_SECRET and TENANT_ID.
FROM node:26-slim AS build
WORKDIR /project
COPY package*.json ./
COPY vendor vendor
RUN npm ci --no-audit --no-fund
COPY . .
RUN npm run build

FROM node:26-slim
ENV NODE_ENV=production PORT=3978
WORKDIR /bot
COPY --from=build /project/dist .
USER node
EXPOSE 3978
# Hosts restart an unhealthy container, which cannot mend a database. Point a load balancer at /readyz instead.
HEALTHCHECK CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.PORT}/healthz`).then((reply) => process.exit(reply.ok ? 0 : 1))"]
# The bot drains for up to 25 seconds on SIGTERM, so stop it with `docker stop --timeout 30`.
CMD ["node", "main.js"]
