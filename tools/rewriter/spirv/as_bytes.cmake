# Writes NAME.spv into NAME.inc, as the elements of an array.
file(READ ${NAME}.spv digits HEX)
string(REGEX REPLACE "(..)" "0x\\1," bytes ${digits})
file(WRITE ${NAME}.inc "${bytes}\n")
