flux_module(tfserver PUBLIC flux_tf deps::protobuf PRIVATE flux_crypto deps::grpc)

find_program(PROTOC protoc REQUIRED)
set(generated ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
add_custom_command(
  OUTPUT ${generated}/proto/plugin.pb.cc ${generated}/proto/plugin.pb.h
  COMMAND ${PROTOC} --proto_path=${PROJECT_SOURCE_DIR} --cpp_out=${generated} proto/plugin.proto
  DEPENDS ${PROJECT_SOURCE_DIR}/proto/plugin.proto)
target_sources(flux_tfserver PRIVATE ${generated}/proto/plugin.pb.cc)
target_include_directories(flux_tfserver SYSTEM PUBLIC ${generated})
