void __ix_instance_$number($parameters) { ({ $call; }); }
