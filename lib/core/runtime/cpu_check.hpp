#pragma once

namespace fedreco {

/// Ends the process with a message if the CPU lacks an instruction set that the build uses. A program that calls it
/// anywhere also runs it before its static objects are made.
void require_cpu();

}  // namespace fedreco
