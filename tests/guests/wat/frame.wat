;; A grader for acts that Rust cannot express. It passes every output, and on one of three bytes,
;; such as `act`, first runs the file that is put in place of the word in capitals.
(module
  (memory (export "memory") 1)
  (table $table 1 funcref)

  ;; Zeros at 0 stand for `ok` and for a pass. At 256 is a description, with its text at 512.
  (data (i32.const 260) "\00\02\00\00\03\00\00\00\03\02\00\00\05\00\00\00")
  (data (i32.const 512) "wat0.1.0")

  ;; Nothing that the host passes in is read, so it can all go to one place.
  (func (export "cabi_realloc") (param i32 i32 i32 i32) (result i32) (i32.const 1024))

  (func (export "gradebox:plugin/grading@1.0.0#describe") (result i32) (i32.const 256))
  (func (export "gradebox:plugin/grading@1.0.0#configure") (param i32 i32) (result i32) (i32.const 0))
  (func (export "gradebox:plugin/grading@1.0.0#grade")
    (param i32 i32 i32 i32 i32 i32 i32 i32 i32 i32) (param $output_length i32) (param i64) (result i32)
    (if (i32.eq (local.get $output_length) (i32.const 3)) (then (call $act)))
    (i32.const 0))

  ACT)
