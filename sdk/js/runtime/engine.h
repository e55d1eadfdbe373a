// What the two halves of the runtime's C share. An instance lives for one call, so nothing is freed
// that would not be reused within one.

#pragma once

#include "bindings/runtime.h"
#include "quickjs.h"

extern JSContext *context;

// The object that host.ts describes.
JSValue host_object(void);

static inline JSValue from_string(runtime_string_t text) {
    return JS_NewStringLen(context, (const char *)text.ptr, text.len);
}

// The caller frees it.
static inline runtime_string_t to_string(JSValueConst value) {
    size_t length = 0;
    const char *text = JS_ToCStringLen(context, &length, value);
    runtime_string_t copy;
    runtime_string_dup_n(&copy, text ? text : "", length);
    JS_FreeCString(context, text);
    return copy;
}

static inline uint32_t to_u32(JSValueConst value) {
    uint32_t number = 0;
    JS_ToUint32(context, &number, value);
    return number;
}

static inline double to_f64(JSValueConst value) {
    double number = 0;
    JS_ToFloat64(context, &number, value);
    return number;
}

static inline JSValue item(JSValueConst list, uint32_t index) {
    return JS_GetPropertyUint32(context, list, index);
}

static inline size_t length_of(JSValueConst list) {
    int64_t length = 0;
    JS_GetLength(context, list, &length);
    return (size_t)length;
}
