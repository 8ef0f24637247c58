# cmake -DARCHIVE=in.tar.gz -DSOURCE=out.cc -P embed_archive.cmake
# Writes the definition of flux::release::EmbeddedArchive().

file(READ ${ARCHIVE} hex HEX)
file(SIZE ${ARCHIVE} size)
string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${hex}")
file(WRITE ${SOURCE} "#include \"internal/release/archive.h\"

std::string_view flux::release::EmbeddedArchive() { return {\"${bytes}\", ${size}}; }
")
