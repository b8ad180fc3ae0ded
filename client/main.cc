#include "client/commands/commands.h"
#include "common/program/program.h"

int main(int argc, char** argv) {
  return weir::RunProgram([&] { return weir::client::RunCommandLine(argc, argv); });
}
