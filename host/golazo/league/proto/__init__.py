"""The subset of the league's messages that Golazo reads or must write. The build hook compiles the schemas.

Field names and numbers are the league's. Enums are declared as int32, because a proto2 parser drops an
unknown enum value, which leaves a required field unset. External text is declared as bytes, because it may
be invalid UTF-8. Neither choice changes the wire format.
"""
