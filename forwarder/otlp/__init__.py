"""OTLP/HTTP bodies, in protobuf and in JSON: `decode` reads them and `encode` writes them."""
