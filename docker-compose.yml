# A coordinator and three sites with generated logs. `docker compose up` enrols the sites, runs
# the jobs, leaves the results in out/compose and prints a link to the console.
# `docker compose down --volumes` forgets it all.
name: fedpm

x-service: &service
  build: .
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-site: &site
  <<: *service
  restart: on-failure
  depends_on:
    coordinator: {condition: service_healthy}

services:
  coordinator:
    <<: *service
    restart: on-failure
    command: [sh, compose/coordinator.sh, factory, office, warehouse]
    environment:
      FEDPM_HOST: ${FEDPM_HOST:-coordinator}
      FEDPM_PORT: ${FEDPM_PORT:-9443}
      FEDPM_OPERATOR_PORT: ${FEDPM_OPERATOR_PORT:-9444}
      FEDPM_CONSOLE_PORT: ${FEDPM_CONSOLE_PORT:-9445}
    ports: ["127.0.0.1:${FEDPM_CONSOLE_PORT:-9445}:${FEDPM_CONSOLE_PORT:-9445}"]
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import socket; socket.create_connection(("127.0.0.1", ${FEDPM_OPERATOR_PORT:-9444}))
      interval: 3s
      start_period: 2m
    networks: [console, factory, office, warehouse]
    volumes:
      - coordinator:/home/fedpm/data
      - factory-invite:/home/fedpm/invites/factory
      - office-invite:/home/fedpm/invites/office
      - warehouse-invite:/home/fedpm/invites/warehouse

  # Each site has a network and a volume of its own, and sees only its own invite.
  factory:
    <<: *site
    command: [sh, compose/site.sh, factory]
    networks: [factory]
    volumes: ["factory:/home/fedpm/data", "factory-invite:/home/fedpm/invite:ro"]

  office:
    <<: *site
    command: [sh, compose/site.sh, office]
    networks: [office]
    volumes: ["office:/home/fedpm/data", "office-invite:/home/fedpm/invite:ro"]

  warehouse:
    <<: *site
    command: [sh, compose/site.sh, warehouse]
    networks: [warehouse]
    volumes: ["warehouse:/home/fedpm/data", "warehouse-invite:/home/fedpm/invite:ro"]

  # Docker makes a missing folder as root. This hands it to the image's user, and exits.
  results-folder:
    <<: *service
    user: root
    cap_add: [CHOWN]
    command: [chown, --reference=., results]
    network_mode: none
    volumes: ["./out/compose:/home/fedpm/results"]

  # The operator. It shares the coordinator's loopback, where the operator's API listens.
  jobs:
    <<: *service
    command: [sh, compose/jobs.sh, "factory,office,warehouse"]
    network_mode: service:coordinator
    depends_on:
      coordinator: {condition: service_healthy}
      results-folder: {condition: service_completed_successfully}
    volumes: ["coordinator:/home/fedpm/data:ro", "./out/compose:/home/fedpm/results"]

  # Prints a link that signs in, as the last line.
  console:
    <<: *service
    command: [fedpm, server, console, --dir, data]
    network_mode: service:coordinator
    depends_on:
      coordinator: {condition: service_healthy}
      jobs: {condition: service_completed_successfully}
    volumes: ["coordinator:/home/fedpm/data:ro"]

networks:
  # Docker publishes no port from an internal network.
  console:
  factory: {internal: true}
  office: {internal: true}
  warehouse: {internal: true}

volumes:
  coordinator:
  factory:
  factory-invite:
  office:
  office-invite:
  warehouse:
  warehouse-invite:
