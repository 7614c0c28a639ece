;;; Box2D, with a contact listener written in Scheme that reports a ball's bounces.

(c++-include "box2d/box2d.h")

(define world (c-new b2World (c-new b2Vec2 0 -10)))
(define steps-per-second 60)
(define step 0)

(define floor-shape (c-new b2PolygonShape))
(.SetAsBox floor-shape 10 0.5)
(.CreateFixture (.CreateBody world (c-new b2BodyDef #:position (c-new b2Vec2 0 -0.5))) floor-shape 0)

(define ball (.CreateBody world (c-new b2BodyDef #:type b2_dynamicBody #:position (c-new b2Vec2 0 5.5))))
(.CreateFixture ball (c-new b2FixtureDef #:shape (c-new b2CircleShape #:m_radius 0.5) #:density 1 #:restitution 0.5))

(define Reporter
  (c++-subclass b2ContactListener
    ((BeginContact self contact)
     (let ((body (.GetBody (.GetFixtureB contact))))
       (format #t "~,1f s: ~a lands at ~,1f m/s~%"
               (/ step steps-per-second)
               (if (eqv? body ball) "the ball" "something")
               (.Length (.GetLinearVelocity body)))))))
(.SetContactListener world (c-new Reporter))

(do () ((= step (* 4 steps-per-second)))
  (.Step world (/ 1 steps-per-second) 8 3)
  (set! step (+ step 1)))
(format #t "it rests at a height of ~,1f m~%" (.y (.GetPosition ball)))
