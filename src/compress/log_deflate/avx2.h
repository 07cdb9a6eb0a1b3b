#pragma once

// For the functions that only run where LogDeflater::is_available().
#define GCSINK_AVX2 [[gnu::target("avx2,bmi,bmi2,lzcnt,popcnt"), gnu::flatten]]
