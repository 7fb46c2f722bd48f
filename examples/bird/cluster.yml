# Three BIRD routers, as they stood when YouTube's prefix was hijacked in 2008: a customer, its provider, and
# the rest of the Internet. Nothing here is for conan-proxy: `docker compose -f cluster.yml up` runs it too.
name: bird-example

x-router: &router
  image: ${BIRD_IMAGE:-bird:local}
  command: bird -f -c /etc/bird/bird.conf -s /tmp/bird.ctl

services:
  customer:
    <<: *router
    networks: { access: { ipv4_address: 10.79.1.11 } }
    volumes: ['./customer.conf:/etc/bird/bird.conf:ro']
  provider:
    <<: *router
    networks: { access: { ipv4_address: 10.79.1.12 }, transit: { ipv4_address: 10.79.2.12 } }
    volumes: ['./provider.conf:/etc/bird/bird.conf:ro']
  internet:
    <<: *router
    networks: { transit: { ipv4_address: 10.79.2.13 } }
    volumes: ['./internet.conf:/etc/bird/bird.conf:ro']

networks:
  access:
    ipam:
      config: [{ subnet: 10.79.1.0/24 }]
  transit:
    ipam:
      config: [{ subnet: 10.79.2.0/24 }]
