; Prints this process's peak resident size in KB.
(let ((status (open-input-file "/proc/self/status")))
  (do () ((eq? (read status) 'VmHWM:) (print (read status)))))
