;; An object lives on while a heap node points back at it, since another object's destructor may use that node.
(include "../report.inc")
(c++-inline "#include <memory>
             int misuses, clients_gone;
             struct Session { struct Server *server; };
             struct Server {
               long padding[20];
               volatile int mark = 7;
               std::shared_ptr<Session> session = std::make_shared<Session>(Session{this});
               ~Server() { mark = 0; }
             };
             struct Client {
               long padding;
               std::shared_ptr<Session> session;
               void connect(Server *server) { session = server->session; }
               ~Client() { misuses += session->server->mark != 7; clients_gone++; }
             };
             void look(Client *) {}")
(do ((i 0 (+ i 1))) ((= i 100))
  (let* ((client (c-new Client)) (server (c-new Server)))
    (.connect client server)
    (look client)))
(do ((i 0 (+ i 1))) ((= i 4)) (collect-garbage))
(show (>= clients_gone 90) misuses)
;> #t 0
