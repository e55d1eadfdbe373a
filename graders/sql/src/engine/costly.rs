//! Guards the functions of which one call can take far longer than reading its arguments.
//!
//! A call cannot be stopped once it has begun. So each is replaced by one that checks that the
//! worst case is affordable, and then has a second connection run SQLite's own.

#![allow(unsafe_code, reason = "values are passed on as they are, which rusqlite cannot do")]

use std::ffi::{CStr, c_int, c_void};
use std::{ptr, slice};

use rusqlite::{Connection, Error, ffi};

use super::meter;

/// Each name, with its number of arguments. All but the last are quadratic in the first two.
const FUNCTIONS: [(&CStr, usize); 12] = [
    (c"like", 2),
    (c"like", 3),
    (c"glob", 2),
    (c"instr", 2),
    (c"replace", 3),
    (c"trim", 2),
    (c"ltrim", 2),
    (c"rtrim", 2),
    (c"unhex", 2),
    (c"json_patch", 2),
    (c"jsonb_patch", 2),
    (c"randomblob", 1),
];

/// The most work for a byte of one argument against a byte of the other.
const PAIR_PRICE: u64 = 100;

/// The work for a random byte. The cipher has so few branches that SQLite's own count misses it.
const RANDOM_BYTE_PRICE: u64 = 40;

/// Matching recurses at each wildcard.
const MAX_PATTERN_BYTES: c_int = 1_000;

/// SQLite's own function. Its connection is opened by the first call.
struct Original {
    name: &'static CStr,
    connection: *mut ffi::sqlite3,
    statement: *mut ffi::sqlite3_stmt,
}

pub(super) fn guard(connection: &Connection) -> rusqlite::Result<()> {
    for (name, arity) in FUNCTIONS {
        let repeatable = if name == c"randomblob" { 0 } else { ffi::SQLITE_DETERMINISTIC };
        let original = Original { name, connection: ptr::null_mut(), statement: ptr::null_mut() };
        // SAFETY: the connection is open. SQLite owns the box from here, and gives it to `destroy`.
        let code = unsafe {
            ffi::sqlite3_create_function_v2(
                connection.handle(),
                name.as_ptr(),
                arity as c_int,
                ffi::SQLITE_UTF8 | ffi::SQLITE_INNOCUOUS | repeatable,
                Box::into_raw(Box::new(original)).cast(),
                Some(call),
                None,
                None,
                Some(destroy),
            )
        };
        if code != ffi::SQLITE_OK {
            return Err(Error::SqliteFailure(ffi::Error::new(code), None));
        }
    }
    Ok(())
}

unsafe extern "C" fn call(
    context: *mut ffi::sqlite3_context,
    count: c_int,
    arguments: *mut *mut ffi::sqlite3_value,
) {
    // SAFETY: SQLite passes the `count` values that `guard` asked for, and the box that it gave.
    // No call is nested in another, since the second connection has none of these functions.
    unsafe {
        let arguments = slice::from_raw_parts(arguments, count as usize);
        let length = |at: usize| ffi::sqlite3_value_bytes(arguments[at]) as u64;
        let worst_case = if let [size] = *arguments {
            let bytes = ffi::sqlite3_value_int64(size).max(0) as u64;
            meter::charge(bytes.saturating_mul(RANDOM_BYTE_PRICE));
            0
        } else {
            length(0) * length(1) * PAIR_PRICE
        };
        if worst_case >= meter::left() {
            meter::charge(worst_case);
            ffi::sqlite3_result_error_code(context, ffi::SQLITE_INTERRUPT);
        } else {
            (*ffi::sqlite3_user_data(context).cast::<Original>()).run(context, arguments);
        }
    }
}

unsafe extern "C" fn destroy(original: *mut c_void) {
    // SAFETY: this is the box from `guard`, given back once. Both calls accept null.
    unsafe {
        let original = Box::from_raw(original.cast::<Original>());
        ffi::sqlite3_finalize(original.statement);
        ffi::sqlite3_close(original.connection);
    }
}

impl Original {
    /// # Safety
    ///
    /// `context` and `arguments` must be those of a call in progress.
    unsafe fn run(
        &mut self,
        context: *mut ffi::sqlite3_context,
        arguments: &[*mut ffi::sqlite3_value],
    ) {
        if self.statement.is_null() && !self.prepare(arguments.len()) {
            // SAFETY: the caller vouches for the context.
            return unsafe { ffi::sqlite3_result_error_nomem(context) };
        }
        // SAFETY: the statement is prepared and reset, and SQLite copies each value that it is given.
        unsafe {
            let caller = ffi::sqlite3_context_db_handle(context);
            let longest = ffi::sqlite3_limit(caller, ffi::SQLITE_LIMIT_LENGTH, -1);
            ffi::sqlite3_limit(self.connection, ffi::SQLITE_LIMIT_LENGTH, longest);
            let failure = (1..)
                .zip(arguments)
                .map(|(at, &value)| ffi::sqlite3_bind_value(self.statement, at, value))
                .find(|&code| code != ffi::SQLITE_OK);
            match failure.unwrap_or_else(|| ffi::sqlite3_step(self.statement)) {
                ffi::SQLITE_ROW => {
                    ffi::sqlite3_result_value(
                        context,
                        ffi::sqlite3_column_value(self.statement, 0),
                    );
                }
                code => {
                    ffi::sqlite3_result_error(context, ffi::sqlite3_errmsg(self.connection), -1);
                    ffi::sqlite3_result_error_code(context, code);
                }
            }
            ffi::sqlite3_reset(self.statement);
        }
    }

    fn prepare(&mut self, arity: usize) -> bool {
        let name = self.name.to_string_lossy();
        let sql = format!("SELECT {name}({})", vec!["?"; arity].join(", "));
        // SAFETY: closing accepts null, and the connection is used only if it has opened.
        unsafe {
            ffi::sqlite3_close(self.connection);
            if ffi::sqlite3_open(c":memory:".as_ptr(), &mut self.connection) != ffi::SQLITE_OK {
                return false;
            }
            let limit = ffi::SQLITE_LIMIT_LIKE_PATTERN_LENGTH;
            ffi::sqlite3_limit(self.connection, limit, MAX_PATTERN_BYTES);
            let (text, length) = (sql.as_ptr().cast(), sql.len() as c_int);
            let tail = ptr::null_mut();
            ffi::sqlite3_prepare_v2(self.connection, text, length, &mut self.statement, tail);
        }
        !self.statement.is_null()
    }
}
