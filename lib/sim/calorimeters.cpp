#include "sim/calorimeters.hpp"
