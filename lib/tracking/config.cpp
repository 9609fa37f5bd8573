#include "tracking/config.hpp"
