;;; A widget's resources as Scheme values. Xt is asked for the type and size of each, so this knows no widget.

(define-library (esh motif resources)
  (import (scheme base) (esh) (esh c) (esh motif headers) (esh regexp))
  (export add-callback! call-with-arguments set-resources!)
  (begin
    (define (fail message . irritants)
      (raise (make-condition message irritants #:kind 'motif)))

    ;;; What a class has.

    ;; The type is Xt's name for it.
    (define-record-type <resource>
      (make-resource name type size)
      resource?
      (name resource-name) (type resource-type) (size resource-size))

    ;; Pairs of a name and a resource for an array, which is freed.
    (define (take-resources array count)
      (do ((index 0 (+ index 1))
           (found '() (let* ((entry (c-ref array index)) (name (c-string (.resource_name entry))))
                        (cons (cons (string->symbol name)
                                    (make-resource name (c-string (.resource_type entry))
                                                   (.resource_size entry)))
                              found))))
          ((= index count) (XtFree (c-cast "char *" array)) found)))

    ;; Gadgets, shells and text keep some of theirs in objects of their own.
    (define (own-resources class)
      (let-values (((count parts) (XmGetSecondaryResourceData class &out)))
        (do ((index 0 (+ index 1))
             (found (call-with-values (lambda () (XtGetResourceList class &out &out)) take-resources)
                    (append found (let ((part (c-ref parts index)))
                                    (take-resources (.resources part) (.num_resources part))))))
            ((= index count) found))))

    (define (constraints class)
      (call-with-values (lambda () (XtGetConstraintResourceList class &out &out)) take-resources))

    (define (remembering list-resources)
      (define known '())
      (lambda (class)
        (unless (assv class known)
          (XtInitializeWidgetClass class)
          (set! known (cons (cons class (list-resources class)) known)))
        (cdr (assv class known))))

    (define resources-of (remembering own-resources))
    (define constraints-of (remembering constraints))

    (define (find-resource class parent name)
      (cond ((assq name (resources-of class)) => cdr)
            ((and parent (assq name (constraints-of (XtClass parent)))) => cdr)
            (else (fail "this kind of widget has no resource" name))))

    (define (widget-resource widget name)
      (find-resource (XtClass widget) (XtParent widget) name))

    (define (is? resource . types)
      (member (resource-type resource) types))

    ;; The C type that holds it.
    (define (storage resource)
      (cond ((is? resource "Widget" "MenuWidget") Widget)
            ((is? resource "WidgetList") WidgetList)
            ((is? resource "String") String)
            ((is? resource "XmString") XmString)
            ((is? resource "XmStringTable") XmStringTable)
            (else (case (resource-size resource)
                    ((1) "unsigned char")
                    ((2) (if (regexp-match "Dimension" (resource-type resource)) Dimension "short"))
                    ((4) "int")
                    (else (if (regexp-match "Pixel|Color|Pixmap|Bitmap|Window|Atom|KeySym|Position"
                                            (resource-type resource))
                              XID
                              XtPointer))))))

    ;; The resource that holds the length of a table, as `itemCount` does for `items`.
    (define (count-name resource)
      (match (resource-name resource)
        ("children" 'numChildren)
        ("values" 'numValues)
        (name (string->symbol (regexp-replace "(s|List)$" name "Count")))))

    ;;; Reading.

    (define (fetch widget resource)
      (let ((place (c-new (storage resource))))
        (XtVaGetValues widget (resource-name resource) place #f)
        (c-ref place)))

    (define (take-text text)
      (unwind-protect (c-string text)
        (XtFree text)))

    (define (compound->string compound)
      (if compound
          (take-text (XmStringUnparse compound #f XmCHARSET_TEXT XmCHARSET_TEXT line-breaks 1 XmOUTPUT_ALL))
          ""))

    ;; Compound strings keep a line break as a separator, which would otherwise be left out.
    (define line-breaks
      (list (XmParseMappingCreate (list (c-new Arg XmNincludeStatus XmINSERT)
                                        (c-new Arg XmNsubstitute (c-cast XtArgVal (XmStringSeparatorCreate)))
                                        (c-new Arg XmNpattern (c-cast XtArgVal (c-ref (c-new String "\n")))))
                                  3)))

    ;; Motif gives a copy of a compound string and of a text's value, and its own of all else.
    (define (resource-ref widget name)
      (let* ((resource (widget-resource widget name))
             (value (fetch widget resource)))
        (define (elements)
          (if value (c-array->list value (resource-ref widget (count-name resource))) '()))
        (cond ((is? resource "Boolean" "Bool") (c-true? value))
              ((is? resource "Set") (if (= value XmINDETERMINATE) 'indeterminate (c-true? value)))
              ((is? resource "String") (if (eq? name 'value) (take-text value) (c-string value)))
              ((is? resource "XmString") (unwind-protect (compound->string value) (XmStringFree value)))
              ((is? resource "XmStringTable") (map compound->string (elements)))
              ((is? resource "WidgetList") (elements))
              (else value))))

    ;;; Writing.

    (define (refuse resource value)
      (fail (format "~a: expected a value of type ~a, got" (resource-name resource) (resource-type resource))
            value))

    ;; What Xt makes of TEXT in a resource file, such as a color's name or "attach_form".
    (define (parse widget resource text)
      (let* ((place (c-new (storage resource)))
             (source (c-new XrmValue (+ (bytevector-length (string->utf8 text)) 1) text))
             (target (c-new XrmValue (resource-size resource) (c-cast XPointer place))))
        (unless (c-true? (XtConvertAndStore widget XtRString source (resource-type resource) target))
          (refuse resource text))
        (c-ref place)))

    ;; Calls USE with an array of Arg for SETTINGS and its length, and gives the widget that it gives. CONTEXT
    ;; is a widget whose screen and units the values are for. All go in one call, as related resources must.
    (define (call-with-arguments class parent context settings use)
      (define compounds '())
      (define callbacks '())

      (define (compound value)
        (cond ((string? value)
               (set! compounds (cons (XmStringGenerate value #f XmCHARSET_TEXT #f) compounds))
               (car compounds))
              (else value)))

      (define (convert resource value)
        (cond ((boolean? value) (if (<= (resource-size resource) 4) (if value 1 0) value))
              ((is? resource "XmString") (compound value))
              ((is? resource "String") value)
              ((symbol? value) (parse context resource (symbol->string value)))
              ((string? value) (parse context resource value))
              (else value)))

      (define (argument resource value)
        (let ((place (guard (problem ((error-object? problem) (refuse resource value)))
                       (c-new (storage resource) value))))
          (c-new Arg (resource-name resource) (c-cast XtArgVal (c-ref place)))))

      (define (arguments-for name value)
        (let ((resource (find-resource class parent name)))
          (cond ((is? resource "Callback")
                 (set! callbacks (cons (cons name value) callbacks))
                 '())
                ((and (is? resource "XmStringTable") (list? value))
                 (list (argument resource (map compound value))
                       (argument (find-resource class parent (count-name resource)) (length value))))
                (else (list (argument resource (convert resource value)))))))

      (define (collect settings)
        (match settings
          (() '())
          (((or (? symbol? name) (? keyword? (= keyword->symbol name))) value . others)
           (append (arguments-for name value)
                   (collect others)))
          (_ (fail "expected keywords and values, got" settings))))

      (unwind-protect (let* ((arguments (collect settings))
                             (widget (use arguments (length arguments))))
                        (for-each (match-lambda
                                    ((name . handler)
                                     (XtRemoveAllCallbacks widget (symbol->string name))
                                     (when handler (add-callback! widget name handler))))
                                  callbacks)
                        widget)
        (for-each XmStringFree compounds)))

    (define (set-resources! widget settings)
      (call-with-arguments (XtClass widget) (XtParent widget) widget settings
                           (lambda (arguments count)
                             (XtSetValues widget arguments count)
                             widget))
      (if #f #f))

    (define (add-callback! widget name handler)
      (assert (procedure? handler) "expected a procedure as a callback, got" handler)
      (XtAddCallback widget (resource-name (widget-resource widget name))
                     (lambda (widget data details) (handler widget (c-cast "XmAnyCallbackStruct *" details)))
                     #f))

    (define-method (member-missing (widget Widget) name)
      (resource-ref widget name))

    (define-method (member-missing (widget Widget) name value)
      (set-resources! widget (list name value)))))
