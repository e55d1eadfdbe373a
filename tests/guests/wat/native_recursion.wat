;; Recurses without end, on the host's stack alone.
(func $act (call $act))
