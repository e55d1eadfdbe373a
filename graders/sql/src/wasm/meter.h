/* Counts the work that SQLite does. cc.sh puts this before every C file.
 *
 * A guest cannot read its fuel, and SQLite's own count of steps is no guide to it: one step may
 * add two integers or parse 100 KB of JSON. */

#include <math.h>
#include <string.h>

/* Basic blocks entered. The compiler calls the hook from each. */
__attribute__((weak)) unsigned long long meter_blocks;

__attribute__((weak, no_sanitize("coverage"))) void __sanitizer_cov_trace_pc(void) {
    meter_blocks++;
}

/* Bytes copied or filled. The builtins make each such call one instruction, priced by its length. */
__attribute__((weak)) unsigned long long meter_bytes;

static inline size_t meter_length(size_t count) {
    meter_bytes += count;
    return count;
}

#define memcpy(to, from, count) __builtin_memcpy(to, from, meter_length(count))
#define memmove(to, from, count) __builtin_memmove(to, from, meter_length(count))
#define memset(to, byte, count) __builtin_memset(to, byte, meter_length(count))

/* Written out, so that it is charged only as far as the first difference. */
static inline int meter_memcmp(const void *left, const void *right, size_t count) {
    for (const unsigned char *a = left, *b = right; count > 0; count--, a++, b++) {
        if (*a != *b) return *a - *b;
    }
    return 0;
}

#define memcmp meter_memcmp

/* Instructions spent in Rust's maths, which has no hook and is slow on huge arguments. */
__attribute__((weak)) unsigned long long meter_instructions;

static inline double meter_angle(double angle) {
    meter_instructions += angle > 1e6 || angle < -1e6 ? 3000 : 100;
    return angle;
}

static inline double meter_sin(double angle) { return sin(meter_angle(angle)); }
static inline double meter_cos(double angle) { return cos(meter_angle(angle)); }
static inline double meter_tan(double angle) { return tan(meter_angle(angle)); }

static inline double meter_fmod(double dividend, double divisor) {
    meter_instructions += __builtin_fabs(dividend / divisor) < 1e18 ? 1000 : 30000;
    return fmod(dividend, divisor);
}

#define sin meter_sin
#define cos meter_cos
#define tan meter_tan
#define fmod meter_fmod
