<?xml version="1.0" encoding="UTF-8"?>
<sbml xmlns="http://www.sbml.org/sbml/level3/version2/core" level="3" version="2">
  <model id="dream6">
    <listOfCompartments>
      <compartment id="cell" spatialDimensions="3" size="1" constant="true"/>
    </listOfCompartments>
    <listOfSpecies>
      <species id="mrna1" compartment="cell" initialConcentration="0" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false"/>
      <species id="mrna2" compartment="cell" initialConcentration="0" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false"/>
      <species id="mrna3" compartment="cell" initialConcentration="0" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false"/>
      <species id="mrna4" compartment="cell" initialConcentration="0" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false"/>
      <species id="mrna5" compartment="cell" initialConcentration="0" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false"/>
      <species id="mrna6" compartment="cell" initialConcentration="0" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false"/>
      <species id="p1" compartment="cell" initialConcentration="1" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false"/>
      <species id="p2" compartment="cell" initialConcentration="1" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false"/>
      <species id="p3" compartment="cell" initialConcentration="1" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false"/>
      <species id="p4" compartment="cell" initialConcentration="1" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false"/>
      <species id="p5" compartment="cell" initialConcentration="1" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false"/>
      <species id="p6" compartment="cell" initialConcentration="1" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false"/>
    </listOfSpecies>
    <listOfParameters>
      <parameter id="p_degradation_rate" value="0.8" constant="true"/>
      <parameter id="pro1_strength" value="3" constant="true"/>
      <parameter id="pro2_strength" value="8" constant="true"/>
      <parameter id="pro3_strength" value="6" constant="true"/>
      <parameter id="pro4_strength" value="8" constant="true"/>
      <parameter id="pro5_strength" value="3" constant="true"/>
      <parameter id="pro6_strength" value="3" constant="true"/>
      <parameter id="rbs1_strength" value="3.92" constant="true"/>
      <parameter id="rbs2_strength" value="5" constant="true"/>
      <parameter id="rbs3_strength" value="5" constant="true"/>
      <parameter id="rbs4_strength" value="1" constant="true"/>
      <parameter id="rbs5_strength" value="5" constant="true"/>
      <parameter id="rbs6_strength" value="5" constant="true"/>
      <parameter id="v1_Kd" value="1" constant="true"/>
      <parameter id="v1_h" value="4" constant="true"/>
      <parameter id="v2_Kd" value="1" constant="true"/>
      <parameter id="v2_h" value="2" constant="true"/>
      <parameter id="v3_Kd" value="0.1" constant="true"/>
      <parameter id="v3_h" value="2" constant="true"/>
      <parameter id="v4_Kd" value="10" constant="true"/>
      <parameter id="v4_h" value="4" constant="true"/>
      <parameter id="v5_Kd" value="1" constant="true"/>
      <parameter id="v5_h" value="1" constant="true"/>
      <parameter id="v6_Kd" value="0.1" constant="true"/>
      <parameter id="v6_h" value="2" constant="true"/>
      <parameter id="v7_Kd" value="0.1" constant="true"/>
      <parameter id="v7_h" value="2" constant="true"/>
      <parameter id="v8_Kd" value="0.2" constant="true"/>
      <parameter id="v8_h" value="4" constant="true"/>
      <parameter id="v9_Kd" value="5" constant="true"/>
      <parameter id="v9_h" value="2" constant="true"/>
    </listOfParameters>
    <listOfReactions>
      <reaction id="transcription1" reversible="false">
        <listOfProducts>
          <speciesReference species="mrna1" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> pro1_strength </ci>
              <cn type="integer"> 1 </cn>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="mrna1_decay" reversible="false">
        <listOfReactants>
          <speciesReference species="mrna1" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <ci> mrna1 </ci>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="translation1" reversible="false">
        <listOfProducts>
          <speciesReference species="p1" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <listOfModifiers>
          <modifierSpeciesReference species="mrna1"/>
        </listOfModifiers>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> rbs1_strength </ci>
              <ci> mrna1 </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="p1_decay" reversible="false">
        <listOfReactants>
          <speciesReference species="p1" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> p_degradation_rate </ci>
              <ci> p1 </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="transcription2" reversible="false">
        <listOfProducts>
          <speciesReference species="mrna2" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <listOfModifiers>
          <modifierSpeciesReference species="p6"/>
          <modifierSpeciesReference species="p1"/>
        </listOfModifiers>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <divide/>
              <apply>
                <times/>
                <apply>
                  <divide/>
                  <apply>
                    <times/>
                    <ci> pro2_strength </ci>
                    <apply>
                      <power/>
                      <apply>
                        <divide/>
                        <ci> p1 </ci>
                        <ci> v2_Kd </ci>
                      </apply>
                      <ci> v2_h </ci>
                    </apply>
                    <cn type="integer"> 1 </cn>
                  </apply>
                  <apply>
                    <plus/>
                    <cn type="integer"> 1 </cn>
                    <apply>
                      <power/>
                      <apply>
                        <divide/>
                        <ci> p1 </ci>
                        <ci> v2_Kd </ci>
                      </apply>
                      <ci> v2_h </ci>
                    </apply>
                  </apply>
                </apply>
                <cn type="integer"> 1 </cn>
              </apply>
              <apply>
                <plus/>
                <cn type="integer"> 1 </cn>
                <apply>
                  <power/>
                  <apply>
                    <divide/>
                    <ci> p6 </ci>
                    <ci> v5_Kd </ci>
                  </apply>
                  <ci> v5_h </ci>
                </apply>
              </apply>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="mrna2_decay" reversible="false">
        <listOfReactants>
          <speciesReference species="mrna2" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <ci> mrna2 </ci>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="translation2" reversible="false">
        <listOfProducts>
          <speciesReference species="p2" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <listOfModifiers>
          <modifierSpeciesReference species="mrna2"/>
        </listOfModifiers>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> rbs2_strength </ci>
              <ci> mrna2 </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="p2_decay" reversible="false">
        <listOfReactants>
          <speciesReference species="p2" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> p_degradation_rate </ci>
              <ci> p2 </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="transcription3" reversible="false">
        <listOfProducts>
          <speciesReference species="mrna3" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <listOfModifiers>
          <modifierSpeciesReference species="p2"/>
          <modifierSpeciesReference species="p1"/>
        </listOfModifiers>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <divide/>
              <apply>
                <times/>
                <apply>
                  <divide/>
                  <apply>
                    <times/>
                    <ci> pro3_strength </ci>
                    <apply>
                      <power/>
                      <apply>
                        <divide/>
                        <ci> p1 </ci>
                        <ci> v3_Kd </ci>
                      </apply>
                      <ci> v3_h </ci>
                    </apply>
                    <cn type="integer"> 1 </cn>
                  </apply>
                  <apply>
                    <plus/>
                    <cn type="integer"> 1 </cn>
                    <apply>
                      <power/>
                      <apply>
                        <divide/>
                        <ci> p1 </ci>
                        <ci> v3_Kd </ci>
                      </apply>
                      <ci> v3_h </ci>
                    </apply>
                  </apply>
                </apply>
                <cn type="integer"> 1 </cn>
              </apply>
              <apply>
                <plus/>
                <cn type="integer"> 1 </cn>
                <apply>
                  <power/>
                  <apply>
                    <divide/>
                    <ci> p2 </ci>
                    <ci> v4_Kd </ci>
                  </apply>
                  <ci> v4_h </ci>
                </apply>
              </apply>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="mrna3_decay" reversible="false">
        <listOfReactants>
          <speciesReference species="mrna3" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <ci> mrna3 </ci>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="translation3" reversible="false">
        <listOfProducts>
          <speciesReference species="p3" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <listOfModifiers>
          <modifierSpeciesReference species="mrna3"/>
        </listOfModifiers>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> rbs3_strength </ci>
              <ci> mrna3 </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="p3_decay" reversible="false">
        <listOfReactants>
          <speciesReference species="p3" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> p_degradation_rate </ci>
              <ci> p3 </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="transcription4" reversible="false">
        <listOfProducts>
          <speciesReference species="mrna4" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <listOfModifiers>
          <modifierSpeciesReference species="p5"/>
          <modifierSpeciesReference species="p1"/>
        </listOfModifiers>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <divide/>
              <apply>
                <times/>
                <apply>
                  <divide/>
                  <apply>
                    <times/>
                    <ci> pro4_strength </ci>
                    <apply>
                      <power/>
                      <apply>
                        <divide/>
                        <ci> p1 </ci>
                        <ci> v1_Kd </ci>
                      </apply>
                      <ci> v1_h </ci>
                    </apply>
                    <cn type="integer"> 1 </cn>
                  </apply>
                  <apply>
                    <plus/>
                    <cn type="integer"> 1 </cn>
                    <apply>
                      <power/>
                      <apply>
                        <divide/>
                        <ci> p1 </ci>
                        <ci> v1_Kd </ci>
                      </apply>
                      <ci> v1_h </ci>
                    </apply>
                  </apply>
                </apply>
                <cn type="integer"> 1 </cn>
              </apply>
              <apply>
                <plus/>
                <cn type="integer"> 1 </cn>
                <apply>
                  <power/>
                  <apply>
                    <divide/>
                    <ci> p5 </ci>
                    <ci> v8_Kd </ci>
                  </apply>
                  <ci> v8_h </ci>
                </apply>
              </apply>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="mrna4_decay" reversible="false">
        <listOfReactants>
          <speciesReference species="mrna4" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <ci> mrna4 </ci>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="translation4" reversible="false">
        <listOfProducts>
          <speciesReference species="p4" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <listOfModifiers>
          <modifierSpeciesReference species="mrna4"/>
        </listOfModifiers>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> rbs4_strength </ci>
              <ci> mrna4 </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="p4_decay" reversible="false">
        <listOfReactants>
          <speciesReference species="p4" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> p_degradation_rate </ci>
              <ci> p4 </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="transcription5" reversible="false">
        <listOfProducts>
          <speciesReference species="mrna5" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <listOfModifiers>
          <modifierSpeciesReference species="p3"/>
          <modifierSpeciesReference species="p4"/>
        </listOfModifiers>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <divide/>
              <apply>
                <times/>
                <apply>
                  <divide/>
                  <apply>
                    <times/>
                    <ci> pro5_strength </ci>
                    <cn type="integer"> 1 </cn>
                  </apply>
                  <apply>
                    <plus/>
                    <cn type="integer"> 1 </cn>
                    <apply>
                      <power/>
                      <apply>
                        <divide/>
                        <ci> p4 </ci>
                        <ci> v6_Kd </ci>
                      </apply>
                      <ci> v6_h </ci>
                    </apply>
                  </apply>
                </apply>
                <cn type="integer"> 1 </cn>
              </apply>
              <apply>
                <plus/>
                <cn type="integer"> 1 </cn>
                <apply>
                  <power/>
                  <apply>
                    <divide/>
                    <ci> p3 </ci>
                    <ci> v9_Kd </ci>
                  </apply>
                  <ci> v9_h </ci>
                </apply>
              </apply>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="mrna5_decay" reversible="false">
        <listOfReactants>
          <speciesReference species="mrna5" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <ci> mrna5 </ci>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="translation5" reversible="false">
        <listOfProducts>
          <speciesReference species="p5" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <listOfModifiers>
          <modifierSpeciesReference species="mrna5"/>
        </listOfModifiers>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> rbs5_strength </ci>
              <ci> mrna5 </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="p5_decay" reversible="false">
        <listOfReactants>
          <speciesReference species="p5" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> p_degradation_rate </ci>
              <ci> p5 </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="transcription6" reversible="false">
        <listOfProducts>
          <speciesReference species="mrna6" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <listOfModifiers>
          <modifierSpeciesReference species="p4"/>
        </listOfModifiers>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <divide/>
              <apply>
                <times/>
                <ci> pro6_strength </ci>
                <cn type="integer"> 1 </cn>
              </apply>
              <apply>
                <plus/>
                <cn type="integer"> 1 </cn>
                <apply>
                  <power/>
                  <apply>
                    <divide/>
                    <ci> p4 </ci>
                    <ci> v7_Kd </ci>
                  </apply>
                  <ci> v7_h </ci>
                </apply>
              </apply>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="mrna6_decay" reversible="false">
        <listOfReactants>
          <speciesReference species="mrna6" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <ci> mrna6 </ci>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="translation6" reversible="false">
        <listOfProducts>
          <speciesReference species="p6" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <listOfModifiers>
          <modifierSpeciesReference species="mrna6"/>
        </listOfModifiers>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> rbs6_strength </ci>
              <ci> mrna6 </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="p6_decay" reversible="false">
        <listOfReactants>
          <speciesReference species="p6" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> p_degradation_rate </ci>
              <ci> p6 </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
    </listOfReactions>
  </model>
</sbml>
