// npm run chaos [-- KILLS [SEED]]. Kills a real daemon at random moments, and checks that nothing is lost or repeated.
import { Lab } from "../bench/lab.ts";
import { Havoc } from "./havoc.ts";
import { checkIntegrity, SCENES } from "./scenes.ts";

const [wanted = 200, seed = 1] = process.argv.slice(2).map(Number);
const lab = new Lab();
const havoc = new Havoc(lab, seed);
const tally = Object.entries(SCENES).map(([name, play]) => ({ name, play, rounds: 0, kills: 0 }));
console.log(`Seed ${seed}, in ${lab.root}, which is kept if a check fails.`);
try {
  for (let round = 0; havoc.kills < wanted || round < tally.length; round++) {
    const scene = tally[round % tally.length] as (typeof tally)[number];
    const before = havoc.kills;
    await scene.play(lab, havoc, round);
    checkIntegrity(lab);
    scene.rounds += 1;
    scene.kills += havoc.kills - before;
  }
} finally {
  lab.foreman(["daemon", "stop"]);
}
lab.close();
for (const { name, rounds, kills } of tally) console.log(`${name}: ${kills} kills in ${rounds} rounds`);
console.log(`${havoc.kills} kills, and every check held.`);
