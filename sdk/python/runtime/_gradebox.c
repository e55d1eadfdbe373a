// The parts of the Python runtime that cannot be written in Python.

#define Py_BUILD_CORE_MODULE
#include <Python.h>

#include <internal/pycore_tstate.h>

// The C stack that a thread has on Linux. The one that componentize-py links in has 1 MiB.
#define STACK_BYTES (8 << 20)

// The interpreter raises RecursionError this far from the end of the stack, and aborts at half that.
#define STACK_MARGIN (64 << 10)

// A run of free memory that is at least this long is left for the next call to allocate from.
#define SHORTEST_FREE_RUN (64 << 10)

// These are xxHash's constants, which a 64-bit CPython hashes tuples with.
#define PRIME_1 11400714785074694791ULL
#define PRIME_2 14029467366897019727ULL
#define PRIME_5 2870177450012600261ULL

static Py_hash_t hash_tuple(PyObject *tuple);

// Computes the hash that a tuple of small integers has on a 64-bit machine. Any other item
// contributes its 32-bit hash, so that equal tuples still have equal hashes.
static int hash_widely(PyObject *tuple, uint64_t *result) {
    uint64_t state = PRIME_5;
    for (Py_ssize_t index = 0; index < PyTuple_GET_SIZE(tuple); index++) {
        PyObject *item = PyTuple_GET_ITEM(tuple, index);
        uint64_t lane;
        if (Py_TYPE(item)->tp_hash == hash_tuple) {
            if (hash_widely(item, &lane) < 0) {
                return -1;
            }
        } else {
            Py_hash_t narrow = PyObject_Hash(item);
            if (narrow == -1) {
                return -1;
            }
            lane = item == Py_None ? (uint32_t)narrow : (uint64_t)(int64_t)narrow;
        }
        state += lane * PRIME_2;
        state = (state << 31 | state >> 33) * PRIME_1;
    }
    *result = state + ((uint64_t)PyTuple_GET_SIZE(tuple) ^ PRIME_5 ^ 3527539);
    return 0;
}

// A set is ordered by the low bits of its hashes, so these give the order of a 64-bit machine.
static Py_hash_t hash_tuple(PyObject *tuple) {
    uint64_t wide;
    if (hash_widely(tuple, &wide) < 0) {
        return -1;
    }
    return (Py_hash_t)wide == -1 ? -2 : (Py_hash_t)wide;
}

// This runs before the interpreter starts, so no tuple has been hashed yet.
__attribute__((constructor)) static void replace_tuple_hash(void) {
    PyTuple_Type.tp_hash = hash_tuple;
}

static char *stack;

__asm__(".globaltype __stack_pointer, i32");

__attribute__((noinline)) static PyObject *call_at(char *top, PyObject *const *args, Py_ssize_t count) {
    char *before = NULL;
    __asm__ volatile("global.get __stack_pointer\nlocal.set %0" : "=r"(before));
    __asm__ volatile("local.get %0\nglobal.set __stack_pointer" : : "r"(top) : "memory");
    PyObject *result = PyObject_Vectorcall(args[0], args + 1, count - 1, NULL);
    __asm__ volatile("local.get %0\nglobal.set __stack_pointer" : : "r"(before) : "memory");
    return result;
}

static PyObject *call_on_large_stack(PyObject *module, PyObject *const *args, Py_ssize_t count) {
    _PyThreadStateImpl *thread = (_PyThreadStateImpl *)PyThreadState_Get();
    uintptr_t top = thread->c_stack_top;
    uintptr_t soft_limit = thread->c_stack_soft_limit;
    uintptr_t hard_limit = thread->c_stack_hard_limit;
    if (count == 0 || top == (uintptr_t)stack + STACK_BYTES) {
        PyErr_SetString(PyExc_RuntimeError, "there is no function, or the stack is in use");
        return NULL;
    }
    thread->c_stack_top = (uintptr_t)stack + STACK_BYTES;
    thread->c_stack_soft_limit = (uintptr_t)stack + STACK_MARGIN;
    thread->c_stack_hard_limit = (uintptr_t)stack + STACK_MARGIN / 2;
    PyObject *result = call_at(stack + STACK_BYTES, args, count);
    thread->c_stack_top = top;
    thread->c_stack_soft_limit = soft_limit;
    thread->c_stack_hard_limit = hard_limit;
    return result;
}

static void immortalize_constant(PyObject *constant) {
    if (_Py_IsImmortal(constant)) {
        return;
    }
    constant->ob_refcnt = _Py_IMMORTAL_INITIAL_REFCNT;
    if (PyCode_Check(constant)) {
        immortalize_constant(((PyCodeObject *)constant)->co_consts);
    } else if (PyTuple_CheckExact(constant)) {
        for (Py_ssize_t index = 0; index < PyTuple_GET_SIZE(constant); index++) {
            immortalize_constant(PyTuple_GET_ITEM(constant, index));
        }
    }
}

// A program does not expect an object of these kinds to be finalized when it lets go of it.
static int immortalize_if_static(PyObject *object, void *unused) {
    if (PyCode_Check(object) || PyUnicode_CheckExact(object) || PyLong_CheckExact(object) ||
        PyFunction_Check(object) || PyType_Check(object) || PyModule_Check(object) ||
        PyCFunction_Check(object) || Py_IS_TYPE(object, &PyMethodDescr_Type) ||
        Py_IS_TYPE(object, &PyWrapperDescr_Type) || Py_IS_TYPE(object, &PyGetSetDescr_Type) ||
        Py_IS_TYPE(object, &PyMemberDescr_Type)) {
        immortalize_constant(object);
    }
    return 0;
}

static PyObject *immortalize(PyObject *module, PyObject *objects) {
    Py_ssize_t count = PyList_Size(objects);
    for (Py_ssize_t index = 0; index < count; index++) {
        PyObject *object = PyList_GET_ITEM(objects, index);
        immortalize_if_static(object, NULL);
        if (PyObject_IS_GC(object)) {
            Py_TYPE(object)->tp_traverse(object, immortalize_if_static, NULL);
        }
    }
    return count < 0 ? NULL : Py_None;
}

// The allocator uses up its smallest free runs first, each from its start to its end.
static PyObject *fill_heap_gaps(PyObject *module, PyObject *unused) {
    uintptr_t run_start = 0, last = 0;
    while (last - run_start < SHORTEST_FREE_RUN) {
        uintptr_t next = (uintptr_t)PyMem_RawMalloc(1);
        if (next == 0) {
            return PyErr_NoMemory();
        }
        if (next - last > 2 * _Alignof(max_align_t)) {
            run_start = next;
        }
        last = next;
    }
    Py_RETURN_NONE;
}

static PyMethodDef functions[] = {
    {"call_on_large_stack", (PyCFunction)call_on_large_stack, METH_FASTCALL, NULL},
    {"immortalize", immortalize, METH_O, NULL},
    {"fill_heap_gaps", fill_heap_gaps, METH_NOARGS, NULL},
    {NULL, NULL, 0, NULL},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_gradebox", NULL, -1, functions};

PyMODINIT_FUNC PyInit__gradebox(void) {
    stack = PyMem_RawMalloc(STACK_BYTES);
    return stack ? PyModule_Create(&definition) : PyErr_NoMemory();
}
