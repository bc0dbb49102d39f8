# Writes OUTPUT, which defines `source_digest` for the files in and below FOLDER.
file(GLOB_RECURSE files ${FOLDER}/*)
foreach(file IN LISTS files)
  file(SHA1 ${file} digest)
  string(APPEND digests ${digest})
endforeach()
string(SHA1 digest "${digests}")
file(WRITE ${OUTPUT} "#include \"core/source_digest.hpp\"
std::string_view muntin::source_digest() { return \"${digest}\"; }
")
