PRAGMA application_id = 1751737445;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE clips (
    study INTEGER NOT NULL REFERENCES studies, game TEXT NOT NULL, source TEXT NOT NULL, clip TEXT NOT NULL,
    PRIMARY KEY (study, game, source)
);
INSERT INTO "clips" VALUES(1,'z241f82730edec0aa','random','{"ground":["XXXXXXXXXXXXXXXXXXXXXXXXXXX","X.........................X","X.o.o.o.o.o.o.o.o.o.o.o.o.X","X.........................X","X.........................X","Xo.o.o.o.o.o.o.o.o.o.o.o.oX","X.........................X","X.........................X","X.o.o.o.o.o.o.o.o.o.o.o.o.X","X.........................X","X.........................X","Xo.o.o.o.o.o.o.o.o.o.o.o.oX","X.........................X","X.........................X","X.o.o.o.o.o.o.o.o.o.o.o.o.X","X.........................X","X.........................X","Xo.o.o.o.o.o.o.o.o.o.o.o.oX","X.........................X","XXXXXXXXXXXXX.XXXXXXXXXXXXX"],"team":0,"objects":3,"frame_seconds":0.125,"frames":[[[19,13],null,null,[],[]],[[18,13],null,[17,15,0],[],[]],[[18,12],null,null,[],[]],[[19,13],null,null,[],[]],[[18,12],null,null,[],[]]]}');
INSERT INTO "clips" VALUES(1,'z241f82730edec0aa','','{"ground":["XXXXXXXXXXXXXXXXXXXXXXXXXXX","X.........................X","X.o.o.o.o.o.o.o.o.o.o.o.o.X","X.........................X","X.........................X","Xo.o.o.o.o.o.o.o.o.o.o.o.oX","X.........................X","X.........................X","X.o.o.o.o.o.o.o.o.o.o.o.o.X","X.........................X","X.........................X","Xo.o.o.o.o.o.o.o.o.o.o.o.oX","X.........................X","X.........................X","X.o.o.o.o.o.o.o.o.o.o.o.o.X","X.........................X","X.........................X","Xo.o.o.o.o.o.o.o.o.o.o.o.oX","X.........................X","XXXXXXXXXXXXX.XXXXXXXXXXXXX"],"team":0,"objects":3,"frame_seconds":0.125,"frames":[[[19,13],null,null,[],[]],[[18,13],null,null,[],[]],[[18,13],null,null,[],[]],[[17,13],null,[17,15,0],[],[]],[[17,14],null,null,[],[]]]}');
INSERT INTO "clips" VALUES(1,'u87f0adae30ff05ea','random','{"ground":["XXXXXXXXXXXXXXXXXXXXXXXXXXX","X.........................X","X.o.o.o.o.o.o.o.o.o.o.o.o.X","X.........................X","X.........................X","Xo.o.o.o.o.o.o.o.o.o.o.o.oX","X.........................X","X.........................X","X.o.o.o.o.o.o.o.o.o.o.o.o.X","X.........................X","X.........................X","Xo.o.o.o.o.o.o.o.o.o.o.o.oX","X.........................X","X.........................X","X.o.o.o.o.o.o.o.o.o.o.o.o.X","X.........................X","X.........................X","Xo.o.o.o.o.o.o.o.o.o.o.o.oX","X.........................X","XXXXXXXXXXXXX.XXXXXXXXXXXXX"],"team":0,"objects":3,"frame_seconds":0.125,"frames":[[[19,13],null,null,[],[]],[[19,13],null,[17,13,0],[],[]],[[18,12],null,null,[],[]],[[17,12],null,null,[],[]],[[18,11],null,null,[],[]]]}');
INSERT INTO "clips" VALUES(1,'u87f0adae30ff05ea','','{"ground":["XXXXXXXXXXXXXXXXXXXXXXXXXXX","X.........................X","X.o.o.o.o.o.o.o.o.o.o.o.o.X","X.........................X","X.........................X","Xo.o.o.o.o.o.o.o.o.o.o.o.oX","X.........................X","X.........................X","X.o.o.o.o.o.o.o.o.o.o.o.o.X","X.........................X","X.........................X","Xo.o.o.o.o.o.o.o.o.o.o.o.oX","X.........................X","X.........................X","X.o.o.o.o.o.o.o.o.o.o.o.o.X","X.........................X","X.........................X","Xo.o.o.o.o.o.o.o.o.o.o.o.oX","X.........................X","XXXXXXXXXXXXX.XXXXXXXXXXXXX"],"team":0,"objects":3,"frame_seconds":0.125,"frames":[[[19,13],null,null,[],[]],[[18,13],null,null,[],[]],[[17,12],null,null,[],[]]]}                                                         ');
CREATE TABLE games (
    id TEXT PRIMARY KEY, finished TEXT NOT NULL, scenario TEXT NOT NULL, map TEXT NOT NULL,
    pace TEXT NOT NULL, seeker TEXT NOT NULL, hider TEXT NOT NULL, outcome TEXT NOT NULL,
    recording TEXT NOT NULL
);
INSERT INTO "games" VALUES('z241f82730edec0aa','2026-12-25T15:42:00+00:00','objects','plain','real-time','rehearsal','Keys','[0.0, 4, 0, false, true, false]','{
  "format": "hideseek-recording",
  "version": 2,
  "scenario": "objects",
  "seeker": "rehearsal",
  "hider": "Keys",
  "people": {},
  "seed": 0,
  "outcome": {
    "score": 0.0,
    "ticks": 4,
    "caught": 0,
    "won": false,
    "terminated": true,
    "truncated": false
  },
  "checksum": "8d216d494be18b749d8dbc97ec2657a35256a8e6dadeb7c02c8f2d8b62401874",
  "rules": {
    "seekers": 1,
    "hiders": 1,
    "spawn": "map",
    "seeker_vision": 7,
    "hider_vision": 7,
    "seeker_speed": 1,
    "hider_speed": 1,
    "turns": "simultaneous",
    "capture": "touch",
    "respawn": false,
    "clock": 4,
    "max_steps": null,
    "tick_seconds": 0.25,
    "reward": "catch",
    "tick_reward": 0.0,
    "catch_reward": 1.0,
    "timeout_reward": 0.0,
    "flares": false,
    "flare_interval": 10,
    "chosen_flares": false,
    "preparation": 2,
    "movable_boxes": false,
    "locks": false,
    "reach": 4.0,
    "cooldown": 3,
    "objects": 3,
    "facing": false,
    "view_angle": 120.0,
    "sprint": 0,
    "signals": false,
    "shared_sight": false,
    "messages": 0,
    "votes": false,
    "observation": "flat",
    "window": 15,
    "nearest": 1
  },
  "map_name": "plain",
  "map": [
    "format = \"hideseek-map\"",
    "version = 1",
    "grid = \"\"\"",
    "XXXXXXXXXXXXXXXXXXXXXXXXXXX",
    "X.........................X",
    "X.o.o.o.o.o.o.o.o.o.o.o.o.X",
    "X.........................X",
    "X.........................X",
    "Xo.o.o.o.o.o.o.o.o.o.o.o.oX",
    "X.........................X",
    "X.........................X",
    "X.o.o.o.o.o.o.o.o.o.o.o.o.X",
    "X.........................X",
    "X.........................X",
    "Xo.o.o.o.o.o.o.o.o.o.o.o.oX",
    "X.........................X",
    "X.........................X",
    "X.o.o.o.o.o.o.o.o.o.o.o.o.X",
    "X.........................X",
    "X.........................X",
    "Xo.o.o.o.o.o.o.o.o.o.o.o.oX",
    "X.........................X",
    "XXXXXXXXXXXXX&XXXXXXXXXXXXX",
    "\"\"\""
  ],
  "actions": [
    [[7,25],[3,30]],
    [[2,48],[1,36]],
    [[1,31],[0,27]],
    [[0,27],[0,46]],
    [[1,13],[7,40]],
    [[3,33],[8,0]]
  ]
}
');
INSERT INTO "games" VALUES('u87f0adae30ff05ea','2026-12-25T15:42:00+00:00','objects','plain','real-time','rehearsal','Keys','[0.0, 4, 0, false, true, false]','{
  "format": "hideseek-recording",
  "version": 2,
  "scenario": "objects",
  "seeker": "rehearsal",
  "hider": "Keys",
  "people": {},
  "seed": 1,
  "outcome": {
    "score": 0.0,
    "ticks": 4,
    "caught": 0,
    "won": false,
    "terminated": true,
    "truncated": false
  },
  "checksum": "f92b2cbfc6856f0c0835887465081a40ab0f779b1922d8b4cd93226bd74a4399",
  "rules": {
    "seekers": 1,
    "hiders": 1,
    "spawn": "map",
    "seeker_vision": 7,
    "hider_vision": 7,
    "seeker_speed": 1,
    "hider_speed": 1,
    "turns": "simultaneous",
    "capture": "touch",
    "respawn": false,
    "clock": 4,
    "max_steps": null,
    "tick_seconds": 0.25,
    "reward": "catch",
    "tick_reward": 0.0,
    "catch_reward": 1.0,
    "timeout_reward": 0.0,
    "flares": false,
    "flare_interval": 10,
    "chosen_flares": false,
    "preparation": 2,
    "movable_boxes": false,
    "locks": false,
    "reach": 4.0,
    "cooldown": 3,
    "objects": 3,
    "facing": false,
    "view_angle": 120.0,
    "sprint": 0,
    "signals": false,
    "shared_sight": false,
    "messages": 0,
    "votes": false,
    "observation": "flat",
    "window": 15,
    "nearest": 1
  },
  "map_name": "plain",
  "map": [
    "format = \"hideseek-map\"",
    "version = 1",
    "grid = \"\"\"",
    "XXXXXXXXXXXXXXXXXXXXXXXXXXX",
    "X.........................X",
    "X.o.o.o.o.o.o.o.o.o.o.o.o.X",
    "X.........................X",
    "X.........................X",
    "Xo.o.o.o.o.o.o.o.o.o.o.o.oX",
    "X.........................X",
    "X.........................X",
    "X.o.o.o.o.o.o.o.o.o.o.o.o.X",
    "X.........................X",
    "X.........................X",
    "Xo.o.o.o.o.o.o.o.o.o.o.o.oX",
    "X.........................X",
    "X.........................X",
    "X.o.o.o.o.o.o.o.o.o.o.o.o.X",
    "X.........................X",
    "X.........................X",
    "Xo.o.o.o.o.o.o.o.o.o.o.o.oX",
    "X.........................X",
    "XXXXXXXXXXXXX&XXXXXXXXXXXXX",
    "\"\"\""
  ],
  "actions": [
    [[2,13],[2,41]],
    [[7,12],[8,20]],
    [[0,32],[1,27]],
    [[7,4],[8,1]],
    [[1,43],[1,37]],
    [[8,41],[1,26]]
  ]
}
');
CREATE TABLE judges (
    id TEXT PRIMARY KEY, study INTEGER NOT NULL REFERENCES studies, key_hash TEXT NOT NULL UNIQUE,
    agent TEXT NOT NULL, name TEXT NOT NULL, started TEXT NOT NULL, finished TEXT,
    comment TEXT NOT NULL DEFAULT ''
);
INSERT INTO "judges" VALUES('x3dd01aee503806b0',1,'41a5905aee9e426def22ce123c49d5120f14672c40d514ab7cee753b85138fce','random','script','2026-12-25T15:42:00+00:00','2026-12-25T15:42:00+00:00','');
CREATE TABLE players (id TEXT PRIMARY KEY, key_hash TEXT NOT NULL UNIQUE, consented TEXT NOT NULL);
INSERT INTO "players" VALUES('w52028d3aa67c09c3','680dfcf5d640a3ca491aea0bed6bb9e36944fc7f7fe7810b8f9df4cd7b60e971','2026-12-25T15:41:59+00:00');
CREATE TABLE seats (
    game TEXT NOT NULL REFERENCES games, agent TEXT NOT NULL, player TEXT NOT NULL REFERENCES players,
    PRIMARY KEY (game, agent)
);
INSERT INTO "seats" VALUES('z241f82730edec0aa','seeker_0','w52028d3aa67c09c3');
INSERT INTO "seats" VALUES('u87f0adae30ff05ea','seeker_0','w52028d3aa67c09c3');
CREATE TABLE settings (rehearsal INTEGER NOT NULL);
INSERT INTO "settings" VALUES(1);
CREATE TABLE showings (
    judge TEXT NOT NULL REFERENCES judges, position INTEGER NOT NULL, trial INTEGER NOT NULL,
    game TEXT NOT NULL, human INTEGER NOT NULL, known INTEGER NOT NULL,
    answered TEXT, vote TEXT, watched INTEGER, PRIMARY KEY (judge, position)
);
INSERT INTO "showings" VALUES('x3dd01aee503806b0',0,0,'z241f82730edec0aa',1,0,'2026-12-25T15:42:00+00:00','human',1);
INSERT INTO "showings" VALUES('x3dd01aee503806b0',1,0,'u87f0adae30ff05ea',0,0,'2026-12-25T15:42:00+00:00','human',1);
CREATE TABLE studies (
    id INTEGER PRIMARY KEY, started TEXT NOT NULL, closed TEXT, definition TEXT NOT NULL
);
INSERT INTO "studies" VALUES(1,'2026-12-25T15:42:00+00:00',NULL,'{"title":"Person or computer?","agents":["random"],"policies":{},"tasks":["seek"],"rooms":{"plain":{"scenario":"objects","rules":{"map":"plain","preparation":2,"clock":4}}},"known":0,"tests":2,"paces":["real-time"],"speed":2.0,"detect":0.6}');
CREATE TABLE study_games (
    study INTEGER NOT NULL REFERENCES studies, game TEXT NOT NULL, trial INTEGER NOT NULL,
    players TEXT NOT NULL, PRIMARY KEY (study, game)
);
INSERT INTO "study_games" VALUES(1,'u87f0adae30ff05ea',0,'["w52028d3aa67c09c3"]');
INSERT INTO "study_games" VALUES(1,'z241f82730edec0aa',0,'["w52028d3aa67c09c3"]');
COMMIT;
