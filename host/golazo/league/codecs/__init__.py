"""Conversion between protobuf packets and the types of `golazo.model`. No module here does I/O."""
