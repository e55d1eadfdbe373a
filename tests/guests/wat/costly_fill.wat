;; Spins on work that takes long for its fuel.
(func $act
  (loop $again
    (memory.fill (i32.const 2048) (i32.const 1) (i32.const 60000))
    (br $again)))
