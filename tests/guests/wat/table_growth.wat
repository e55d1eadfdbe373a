;; Grows its table until it is refused, and would then carry on to a pass.
(func $act
  (loop $again
    (br_if $again (i32.ne (table.grow $table (ref.null func) (i32.const 10000)) (i32.const -1)))))
