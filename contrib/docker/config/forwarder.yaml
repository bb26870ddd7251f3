# The image's configuration. Add `notify` and `forward`: see docs/configuration.md.
listen: 0.0.0.0:4318
tokens:
  - ${env:FORWARDER_TOKEN}
admin: 0.0.0.0:4319
admin_url: http://127.0.0.1:4319
store: /var/lib/forwarder
