"""The messages between sites and coordinator. The `*_pb2` modules are generated from proto/."""
