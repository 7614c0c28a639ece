(include "../report.inc")
(c-include "glib-object.h")

(define object (g_object_new G_TYPE_OBJECT #f))
(g_signal_connect object "notify" (lambda () (display "notified\n")) #f)
(g_signal_emit_by_name object "notify" #f)
;> notified
(show (eqv? (G_OBJECT object) object) (G_IS_OBJECT object) (G_IS_OBJECT #f) (c-string (G_OBJECT_TYPE_NAME object)))
;> #t 1 0 "GObject"
(define numbers (g_new0 gint 4))
(show (c-ref numbers 3) (GPOINTER_TO_INT (GINT_TO_POINTER -5)) (CLAMP 7 1 5) (GUINT16_SWAP_LE_BE 1))
;> 0 -5 5 256
(g_free numbers)
