"""The league's packet codecs, network protocols and log format. Protobuf types stay inside this package."""
